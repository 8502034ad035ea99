package attempt

import "testing"

func TestWhereARedirectLeads(t *testing.T) {
	for link, want := range map[string]string{
		"//away.invalid": "away.invalid", `/\away.invalid`: "away.invalid", "/\t/away.invalid": "away.invalid",
		"https:away.invalid": "away.invalid", "http://app@away.invalid/": "away.invalid",
		"/go?to=https://away.invalid": "app", "/.//away.invalid": "app", "http:away.invalid": "app", "": "app",
		"javascript://away.invalid": "",
	} {
		if got := hostOf("http://app/page", link); got != want {
			t.Errorf("%q leads to %q, want %q", link, got, want)
		}
	}
}
