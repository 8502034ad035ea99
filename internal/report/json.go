package report

import (
	"bytes"
	"encoding/json"
	"io"

	"proofgate/internal/evidence"
)

// indentedItems is the longest list that is laid out for people. A longer one has an item a line.
const indentedItems = 1000

func newEncoder(w io.Writer, prefix, indent string) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(prefix, indent)
	return encoder
}

func writeJSON(w io.Writer, r *evidence.Report) error {
	envelope := struct {
		*evidence.Report
		Findings [0]int `json:"findings"`
	}{Report: r}
	return streamJSON(w, envelope, "  ", len(r.Findings), func(i int) any { return &r.Findings[i] })
}

// streamJSON writes envelope, whose last value is an empty list at the given margin,
// with that list filled. Only one item is in memory at a time.
func streamJSON(w io.Writer, envelope any, margin string, count int, item func(int) any) error {
	var frame, buffer bytes.Buffer
	if err := newEncoder(&frame, "", "  ").Encode(envelope); err != nil {
		return err
	}
	encoder := newEncoder(&buffer, margin+"  ", "  ")
	if count > indentedItems {
		encoder.SetIndent("", "")
	}
	buffer.Write(frame.Next(bytes.LastIndex(frame.Bytes(), []byte("[]")) + 1))
	for i := range count {
		if i > 0 {
			buffer.WriteByte(',')
		}
		buffer.WriteString("\n  " + margin)
		if err := encoder.Encode(item(i)); err != nil {
			return err
		}
		buffer.Truncate(buffer.Len() - len("\n"))
		if _, err := buffer.WriteTo(w); err != nil {
			return err
		}
	}
	if count > 0 {
		buffer.WriteString("\n" + margin)
	}
	buffer.Write(frame.Bytes())
	_, err := buffer.WriteTo(w)
	return err
}
