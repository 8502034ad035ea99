package action_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"
)

const claims = 120

// withClaims is a pull request that passes, and needs three requests for its annotations.
func withClaims(t *testing.T, faults ...*fault) *world {
	w := newWorld(t, files{"greet.sh": safeCode})
	w.pullRequest(files{"a": ""})
	w.manyFindings(claims)
	w.api.faults = faults
	return w
}

func (w *world) requireEverythingOnce() {
	w.Helper()
	lacks(w, w.action(0).log, "::warning")
	lines := map[any]bool{}
	annotations := w.api.annotations(w.api.last("check-runs", 1))
	for _, a := range annotations {
		lines[a["start_line"]] = true
	}
	equal(w, len(annotations), claims, len(lines), claims)
	w.api.last(comments, 1)
	w.api.last("sarifs", 1)
}

func TestPassingFaultsLoseAndRepeatNothing(t *testing.T) {
	for name, faults := range map[string][]*fault{
		"5xx before the write": {
			{request: "POST check-runs", times: 1, status: 500}, {request: "PATCH check-runs", skip: 1, times: 1, status: 503},
			{request: "POST code-scanning", times: 1, status: 503},
		},
		"5xx after the write": {
			{request: "POST check-runs", times: 1, status: 502, applied: true}, {request: "PATCH check-runs", skip: 1, times: 1, status: 502, applied: true},
			{request: "POST issues", times: 1, status: 504, applied: true},
		},
		"connection lost after the write": {{request: "PATCH check-runs", times: 1, applied: true}, {request: "GET check-runs", times: 1, status: 500}},
	} {
		t.Run(name, func(t *testing.T) {
			withClaims(t, faults...).requireEverythingOnce()
			for _, f := range faults {
				equal(t, f.times, 0)
			}
		})
	}
}

func TestRateLimitsAreWaitedOut(t *testing.T) {
	for name, limit := range map[string]func(until time.Time) *fault{
		"429": func(time.Time) *fault { return &fault{status: 429, header: http.Header{"Retry-After": {"2"}}} },
		"403": func(until time.Time) *fault {
			return &fault{status: 403, header: http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {fmt.Sprint(until.Unix())}}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := withClaims(t)
			until := time.Now().Add(2 * time.Second)
			f := limit(until)
			f.request, f.times = "PATCH check-runs", 1
			w.api.faults = []*fault{f}
			w.requireEverythingOnce()
			if time.Now().Before(until) {
				t.Error("the run ended before the limit did")
			}
		})
	}
}

func TestUrgentWritesGoFirstAndTheRestArePaced(t *testing.T) {
	w := withClaims(t)
	w.requireEverythingOnce()
	equal(t, w.api.requests, "[POST check-runs GET issues/7/comments POST issues/7/comments POST code-scanning/sarifs "+
		"GET code-scanning/sarifs/upload-1 PATCH check-runs/1 PATCH check-runs/1]")
	equal(t, w.api.times[6].Sub(w.api.times[5]) >= time.Second, true)
}

func TestLongRateLimitStopsEveryRequest(t *testing.T) {
	w := withClaims(t, &fault{times: -1, status: 429, header: http.Header{"Retry-After": {"3600"}}})
	has(t, w.action(0).log, "rate limit", "::warning file=greet.sh")
	equal(t, w.api.requests, "[POST check-runs]")
}

func TestRefusedAnnotationsLeaveTheCheck(t *testing.T) {
	w := withClaims(t, &fault{request: "POST check-runs", times: 1, status: 422})
	has(t, w.action(0).log, "lacks some annotations", "422", "::warning file=greet.sh")
	equal(t, w.api.last("check-runs", 1)["conclusion"], "success")
}

func TestRedirectedWriteIsAFailure(t *testing.T) {
	w := withClaims(t, &fault{request: "POST check-runs", times: 1, status: 301, header: http.Header{"Location": {repoPath + "issues"}}})
	has(t, w.action(0).log, "The check run was not posted: GitHub answered 301")
}

func TestFailedProcessingIsReported(t *testing.T) {
	w := withClaims(t)
	w.api.processing = object{"processing_status": "failed", "errors": []string{"too many rules"}}
	has(t, w.action(0).log, "::warning::The SARIF upload failed", "too many rules")
}
