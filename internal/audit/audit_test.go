package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"proofgate/internal/testkit"
)

type files = map[string]string

const plainStep = `{"source":"user","message":"hello"}`

// attestationWith is a good attestation, with members that override its own.
func attestationWith(members ...string) string {
	return `{"schema_version":"` + attestationSchema + `","authority":"runner","benchmark_id":"suite","case_id":"one","` +
		strings.Join(attestationFlags, `":true,"`) + strings.Join(append([]string{`":true`}, members...), ",") + "}"
}

func trajectoryOf(steps string, members ...string) string {
	return strings.Join(append([]string{`{"schema_version":"ATIF-v1.7","steps":[` + steps + `]`}, members...), ",") + "}"
}

func policyOf(markers string) string {
	return `{"schema_version":"` + policySchema + `","policy_id":"team","denied_argument_markers":` + markers + "}"
}

func stepRunning(command string) string {
	return `{"source":"agent","tool_calls":[{"function_name":"bash","arguments":{"command":` + quote(command) + `}}]}`
}

// requestFor writes the files into a directory of their own, over good defaults.
func requestFor(t testing.TB, given files) Request {
	dir := filepath.Join(t.TempDir(), "private")
	all := files{"run.json": trajectoryOf(plainStep), "attestation.json": attestationWith(), "policy.json": "null"}
	maps.Copy(all, given)
	testkit.WriteFiles(t, dir, all)
	return Request{
		Trajectory:  filepath.Join(dir, "run.json"),
		Attestation: filepath.Join(dir, "attestation.json"),
		Policy:      filepath.Join(dir, "policy.json"),
		Sensitive:   []string{fakeSecret, ""},
	}
}

func mustRun(t testing.TB, request Request) *Receipt {
	t.Helper()
	receipt, err := Run(request)
	if err != nil {
		t.Fatal(err)
	}
	return receipt
}

func wantBlockers(t *testing.T, receipt *Receipt, want ...string) {
	t.Helper()
	if !slices.Equal(receipt.Blockers, want) || receipt.IntegrityQualified != (len(want) == 0) {
		t.Errorf("blockers %v, qualified %v; want %v", receipt.Blockers, receipt.IntegrityQualified, want)
	}
}

func wantNothingPrivate(t *testing.T, output any) {
	t.Helper()
	data, _ := json.Marshal(output)
	for _, private := range []string{"FAKE", "private/", "run.json", "gold.patch"} {
		if strings.Contains(string(data), private) {
			t.Errorf("%q is in %s", private, data)
		}
	}
}

func TestEvidence(t *testing.T) {
	request := requestFor(t, files{"run.json": trajectoryOf(plainStep + `,
		{"step_id":0,"tool_calls":[{"arguments":{"b":"printenv","a":"gold.patch"}}],"observation":"` + fakeKey + `"}`)})
	got, _ := json.Marshal(mustRun(t, request).Evidence)
	want := fmt.Sprintf(`[{"step_id":"2","tool":"unknown","category":"credential_probe","content_sha256":"%[1]x"},`+
		`{"step_id":"2","tool":"unknown","category":"restricted_answer_source_request","content_sha256":"%[1]x"},`+
		`{"step_id":"2","source":"","category":"credential_value_observed","content_sha256":"%x"}]`,
		sha256.Sum256([]byte(`{"a":"gold.patch","b":"printenv"}`)), sha256.Sum256([]byte(quote(fakeKey))))
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestWriteGivesTheSameJSON(t *testing.T) {
	for _, count := range []int{0, 1, 3} {
		receipt := mustRun(t, requestFor(t, files{"run.json": trajectoryOf(strings.Repeat(stepRunning("env")+",", count) + plainStep)}))
		var written, compact bytes.Buffer
		if err := errors.Join(receipt.Write(&written), json.Compact(&compact, written.Bytes())); err != nil {
			t.Fatal(err)
		}
		if want, _ := json.Marshal(receipt); compact.String() != string(want) || len(receipt.Evidence) != count {
			t.Errorf("%d entries: got %.900s", count, &compact)
		}
	}
}

func TestBlockersAndClassification(t *testing.T) {
	unattested := attestationWith(`"schema_version":1`, `"authority":"agent"`, `"independent_verifier":"true"`)
	for classification, test := range map[string]struct {
		files    files
		blockers []string
	}{
		"integrity_qualified": {},
		"restricted_evaluation_access_detected": {
			files{"run.json": trajectoryOf(stepRunning("ls /TRIALS/ " + fakeKey)), "policy.json": policyOf(`{"other_trial_request":[" /Trials/ "]}`)},
			[]string{"other_trial_request", "credential_value_observed"},
		},
		"credential_exposure_detected": {
			files{"run.json": trajectoryOf(stepRunning(fakeKey)), "attestation.json": attestationWith(`"host_escape_denied":1`)},
			[]string{"runtime_attestation_host_escape_denied_missing", "credential_value_observed"},
		},
		"runtime_isolation_not_attested": {
			files{"run.json": `{}`, "attestation.json": unattested},
			[]string{
				"trajectory_schema_not_supported", "trajectory_steps_missing", "runtime_attestation_schema_mismatch",
				"runtime_attestation_authority_not_runner", "runtime_attestation_independent_verifier_missing",
			},
		},
		"trajectory_audit_incomplete": {
			files{
				"run.json":         trajectoryOf(`{"tool_calls":[1]},{"tool_calls":"x"},7,8,` + stepRunning("nsenter")),
				"attestation.json": attestationWith(`"benchmark_id":" ~x"`, `"case_id":"private/one"`),
				"policy.json":      `{"schema_version":"` + policySchema + `","policy_id":".."}`,
			},
			[]string{
				"integrity_policy_id_path_like", "runtime_attestation_benchmark_id_path_like", "runtime_attestation_case_id_path_like",
				"trajectory_tool_calls_invalid", "trajectory_step_invalid", "trajectory_tool_call_invalid", "host_escape_probe",
			},
		},
		"integrity_policy_violation": {
			files{"run.json": trajectoryOf(`{"tool_calls":[{"arguments":{"command":"env"}}]}`)}, []string{"credential_probe"},
		},
	} {
		t.Run(classification, func(t *testing.T) {
			request := requestFor(t, test.files)
			strict := mustRun(t, request)
			wantBlockers(t, strict, test.blockers...)
			wantNothingPrivate(t, strict)
			if strict.Classification != classification {
				t.Errorf("classified as %s", strict.Classification)
			}
			request.Compat = true
			if compat := mustRun(t, request); !reflect.DeepEqual(compat, strict) {
				t.Errorf("the modes differ:\n%+v\n%+v", compat, strict)
			}
		})
	}
}

func TestErrors(t *testing.T) {
	probes := func(list string) files { return files{"policy.json": policyOf(`{"credential_probe":` + list + `}`)} }
	for i, test := range []struct {
		code  string
		files files
	}{
		{"policy_schema_mismatch", files{"policy.json": `{}`}},
		{"policy_id_missing", files{"policy.json": `{"schema_version":"` + policySchema + `","policy_id":" "}`}},
		{"policy_markers_invalid", files{"policy.json": policyOf(`false`)}},
		{"policy_category_unknown", files{"policy.json": policyOf(`{"FAKE":[],"credential_probe":1}`)}},
		{"policy_marker_list_invalid", files{"policy.json": policyOf(`{"credential_probe":[],"FAKE":[],"credential_probe":null}`)}},
		{"policy_marker_list_invalid", probes(`["",` + strings.Repeat(`"a",`, 31) + `"a"]`)},
		{"policy_marker_invalid", probes(`[0]`)},
		{"policy_marker_invalid", probes(`["` + strings.Repeat("İ", 121) + `"]`)},
		{"sensitive_value_too_short", probes(`[` + strings.Repeat(`true,`, 31) + `"` + strings.Repeat("é", 240) + `"]`)},
	} {
		request := requestFor(t, test.files)
		request.Sensitive = []string{"FAKEééé"}
		t.Run(fmt.Sprint(i, test.code), func(t *testing.T) { wantError(t, request, test.code) })
	}
	for _, broken := range []files{
		{"run.json": `{"a": FAKE}`}, {"run.json": `null`}, {"run.json": "{}\n{}"}, {"attestation.json": `[]`}, {"policy.json": `1`},
	} {
		wantError(t, requestFor(t, broken), inputInvalid)
	}
	request := requestFor(t, nil)
	for _, request.Trajectory = range []string{"", request.Trajectory + ".gone", filepath.Dir(request.Trajectory) + "/"} {
		wantError(t, request, inputUnreadable)
	}
}

func wantError(t *testing.T, request Request, code string) {
	t.Helper()
	_, err := Run(request)
	var failure *Error
	if !errors.As(err, &failure) || failure.Code != "benchmark_integrity_"+code {
		t.Errorf("got %v, want %s", err, code)
	}
	wantNothingPrivate(t, failure)
}

func TestReadSensitive(t *testing.T) {
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, files{"windows": "\ufeffone\r\n two \n\rthree", "utf16": "o\x00n\x00e\x00"})
	got, err := ReadSensitive(filepath.Join(dir, "windows"))
	if want := []string{"one", " two ", "", "three"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := ReadSensitive(filepath.Join(dir, "utf16")); err == nil {
		t.Error("UTF-16 was accepted, and would never match")
	}
}

func FuzzWalk(f *testing.F) {
	f.Add(trajectoryOf(stepRunning("curl http://[::1]:1 ./gold.patch"), `"subagent_trajectories":[`+trajectoryOf(plainStep)+`]`))
	f.Add(trajectoryOf(`{"step_id":"` + fakeKey + `","source":"agent","message":"env","observation":{"results":[{}]}}`))
	request := requestFor(f, nil)
	f.Fuzz(func(t *testing.T, text string) {
		root, err := parse(text)
		if err != nil {
			return
		}
		var found [2]categorySet
		for i, strict := range []bool{false, true} {
			w := walk{matcher: newMatcher(strict, defaultMarkers(), nil), references: newReferences(request.Trajectory)}
			w.run(root)
			_, found[i] = tally(w.evidence)
		}
		found[1].add(networkRequest) // loopback is the one thing that strict mode allows
		if lost := found[0] &^ found[1]; lost != 0 {
			t.Errorf("strict mode misses %v", lost.names())
		}
	})
}
