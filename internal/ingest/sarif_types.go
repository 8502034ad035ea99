package ingest

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// These types are the part of SARIF 2.1.0 that we read. Where producers disagree on a type, they take any.

type sarifTool struct {
	Driver     component
	Extensions []component
}

// component is a tool, an extension of one, or a taxonomy.
type component struct {
	Name, GUID           looseText
	Rules                []descriptor
	Taxa                 []struct{ ID looseText }
	GlobalMessageStrings looseMap[message]
	rulesByID            map[string]*descriptor
}

type descriptor struct {
	ID, GUID, Name, HelpURI looseText
	ShortDescription        message
	MessageStrings          looseMap[message]
	DefaultConfiguration    struct{ Level looseText }
	Relationships           []struct {
		Target reference
		Kinds  []string
	}
	Properties any
	// classes is nil until the rule is first used.
	classes []string
}

// reference names a rule or a taxon, and the component that has it.
type reference struct {
	ID, GUID      looseText
	Index         looseInt
	ToolComponent struct {
		Name, GUID looseText
		Index      looseInt
	}
}

type result struct {
	RuleID, Kind, Level, BaselineState looseText
	RuleIndex                          looseInt
	Rule                               reference
	Message                            message
	AnalysisTarget                     artifactLocation
	Locations, RelatedLocations        []location
	CodeFlows                          []struct {
		ThreadFlows []struct{ Locations []flowStep }
	}
	Suppressions        []struct{ Status, State looseText }
	Taxa                []reference
	Fixes               []struct{ Description message }
	PartialFingerprints any
	Properties          any
}

// flowStep has a location, or the index of one in the run's threadFlowLocations.
type flowStep struct {
	Index    looseInt
	Location location
}

type location struct {
	PhysicalLocation struct {
		ArtifactLocation artifactLocation
		Region           struct {
			StartLine, StartColumn, EndLine looseInt
			Snippet                         message
		}
	}
}

type artifactLocation struct {
	URI, URIBaseID string
	Index          looseInt
}

type invocation struct {
	ExecutionSuccessful                                        looseText
	ToolExecutionNotifications, ToolConfigurationNotifications []notification
	RuleConfigurationOverrides                                 []struct {
		Descriptor    reference
		Configuration struct{ Level looseText }
	}
}

type notification struct {
	Level      looseText
	Message    message
	Descriptor reference
	Locations  []location
}

type message struct {
	Text, Markdown, ID looseText
	Arguments          []looseText
}

const jsonSpace = " \t\r\n"

// UnmarshalJSON also takes a bare string.
func (m *message) UnmarshalJSON(source []byte) error {
	if source[0] != '{' {
		return m.Text.UnmarshalJSON(source)
	}
	// Nearly every message is a text alone, which needs no second pass of the decoder.
	if rest, found := bytes.CutPrefix(bytes.TrimLeft(source[1:], jsonSpace), []byte(`"text":`)); found {
		if text := bytes.Trim(rest[:len(rest)-1], jsonSpace); text[0] == '"' && bytes.IndexByte(text[1:], '"') == len(text)-2 {
			return m.Text.UnmarshalJSON(text)
		}
	}
	type fields message
	return json.Unmarshal(source, (*fields)(m))
}

// looseMap also takes [], which is how PHP writes an empty map.
type looseMap[T any] map[string]T

func (m *looseMap[T]) UnmarshalJSON(source []byte) error {
	if source[0] == '[' && len(bytes.TrimSpace(source[1:len(source)-1])) == 0 {
		return nil
	}
	return json.Unmarshal(source, (*map[string]T)(m))
}

// looseText is a string, or the spelling of a number or a bool. Anything else is "".
type looseText string

func (t *looseText) UnmarshalJSON(source []byte) error {
	switch source[0] {
	case '"':
		if bytes.IndexByte(source, '\\') >= 0 || !utf8.Valid(source) {
			return json.Unmarshal(source, (*string)(t))
		}
		*t = looseText(source[1 : len(source)-1])
	case '{', '[', 'n':
	default:
		*t = looseText(source)
	}
	return nil
}

func (t looseText) is(word string) bool { return strings.EqualFold(strings.TrimSpace(string(t)), word) }

// looseInt is a number from 0 up, which may be written as a string. An absent index is not index 0.
type looseInt struct {
	value int32
	given bool
}

func (n *looseInt) UnmarshalJSON(source []byte) error {
	if number, err := strconv.ParseFloat(strings.Trim(string(source), `" `), 64); err == nil && number >= 0 && number <= math.MaxInt32 {
		*n = looseInt{int32(number), true}
	}
	return nil
}

// at is the item that an index names, or nil.
func at[T any](items []T, index looseInt) *T {
	if !index.given || int(index.value) >= len(items) {
		return nil
	}
	return &items[index.value]
}

// property is a member of a property bag, or nil.
func property(bag any, key string) any {
	members, _ := bag.(map[string]any)
	return members[key]
}
