package repro

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"proofgate/internal/decode"
)

func (r *reader) readInputs() {
	for _, item := range atMost(r.root.Get("attacks"), MaxListItems) {
		r.out.Attacks = append(r.out.Attacks, r.input(item))
	}
	benign := r.root.Get("benign").Keys("input", "stdoutIncludes", "stderrIncludes")
	if !benign.Given() {
		return
	}
	if !benign.Get("input").Present() {
		benign.Get("input").Require("give a benign input that the code accepts")
	}
	r.out.Benign = &Benign{
		Input:          r.input(benign.Get("input")),
		StdoutIncludes: r.expected(benign.Get("stdoutIncludes")),
		StderrIncludes: r.expected(benign.Get("stderrIncludes")),
	}
	if r.out.Requests == nil && r.out.Benign.StdoutIncludes == "" && r.out.Benign.StderrIncludes == "" {
		benign.Fail("nothing shows that the input worked", "add stdoutIncludes or stderrIncludes, with text that the code's answer holds")
	}
}

func (r *reader) input(v decode.Value) Input {
	if r.inputBytes > MaxInputsBytes {
		return Input{}
	}
	input := r.inputOfAnyForm(v)
	switch r.inputBytes += len(input.Data); {
	case len(input.Data) > MaxInputBytes:
		v.Fail("the input is larger than the limit of "+decode.Size(MaxInputBytes), "have the script make it")
	case r.inputBytes > MaxInputsBytes:
		v.Fail("the inputs together are larger than the limit of "+decode.Size(MaxInputsBytes), "spread them over several reproducers")
	case !input.Raw && slices.ContainsFunc(r.use(v, string(input.Data)), Placeholder.isInput):
		v.Fail("an input cannot hold {{INPUT}} or {{INPUT_FILE}}", "for the text itself, write {{!INPUT}}")
	}
	if r.inputThroughExec {
		v.Check(checkExecInput(input))
	}
	return input
}

// checkFilledSize bounds what one attempt holds once every {{INPUT}} is filled.
func (r *reader) checkFilledSize() {
	inputs := slices.Clone(r.out.Attacks)
	if r.out.Benign != nil {
		inputs = append(inputs, r.out.Benign.Input)
	}
	for _, input := range inputs {
		const longestValue = 256 // A placeholder in the input may become a path.
		size := len(input.Data) + longestValue*len(Placeholders(string(input.Data)))
		if r.inputCopies > 1 && r.inputCopies*size > MaxFilledBytes {
			r.used["INPUT"].Fail(
				fmt.Sprintf("%d copies of the input are larger than the limit of %s", r.inputCopies, decode.Size(MaxFilledBytes)),
				"pass it once, as {{INPUT_FILE}}, and have the script repeat it")
		}
	}
}

func checkExecInput(input Input) error {
	const remedy = "pass it as {{INPUT_FILE}}, and read that file in the script"
	if bytes.IndexByte(input.Data, 0) >= 0 {
		return decode.Problem("the input has a NUL byte, which no argument or variable can hold", remedy)
	}
	if len(input.Data) > maxExecStringBytes {
		return decode.Problem("the input is too long for an argument or a variable, which must be under 128 KiB", remedy)
	}
	return nil
}

func (r *reader) inputOfAnyForm(v decode.Value) Input {
	if !v.IsMap() {
		text := v.Literal()
		return Input{Data: []byte(text), Label: text}
	}
	form, _ := v.Plain().(map[string]any)
	file, encoded := v.Get("file"), v.Get("base64")
	switch {
	case len(form) == 1 && encoded.Given():
		data := readBase64(encoded)
		return Input{Data: data, Label: fmt.Sprintf("%d bytes", len(data)), Raw: true}
	case len(form) == 1 && file.Given():
		data := r.inputFile(file)
		return Input{Data: data, Label: "file " + file.Text(), Raw: !isText(data)}
	}
	v.Fail("an input is text, {file: PATH} or {base64: DATA}", `put quotes around text that holds ": " or starts with {`)
	return Input{}
}

func readBase64(v decode.Value) []byte {
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.Join(strings.Fields(v.Text()), ""), "="))
	if err != nil {
		v.Fail("this is not base64", "encode the bytes with the base64 command")
	}
	return data
}

// inputFile finds {file: PATH} among the document's own files, or else beside it.
func (r *reader) inputFile(v decode.Value) []byte {
	name := v.Text()
	if !v.Check(checkPath(name)) {
		return nil
	}
	if content, inline := r.out.Files[name]; inline {
		return content
	}
	content, err := r.beside.readInput(name)
	if v.Check(err) && r.besideErr == nil {
		r.besideErr = checkFinished(r.beside.label(name), content)
	}
	return content
}
