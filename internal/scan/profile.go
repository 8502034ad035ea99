package scan

import (
	"strings"

	"proofgate/internal/finding"
)

func lower(a, b finding.Severity) finding.Severity {
	if a.AtLeast(b) {
		return b
	}
	return a
}

// stepDown goes from critical to high and from high to medium, and no further.
func stepDown(severity finding.Severity, steps int) finding.Severity {
	for range steps {
		switch severity {
		case critical:
			severity = high
		case high:
			severity = medium
		}
	}
	return severity
}

// ceiling is the severity of a rule on a line, whatever the match itself says.
func (p *place) ceiling(r *rule, current *line) finding.Severity {
	switch {
	case r.is(namesPath) && current.comment:
		return low
	case p.profile == Plugin:
		return stepDown(p.pluginSeverity(r), p.pluginSteps(r, current))
	case p.profile == Skill, r.is(neverInProof):
		return r.severity
	case r.category == traversal, r.category == execution, r.category == obfuscation:
		return low
	}
	return lower(r.severity, high)
}

func (p *place) pluginSeverity(r *rule) finding.Severity {
	if r.is(exemptInCode) && p.language&code != 0 && p.language&compiled == 0 {
		return low
	}
	switch r.id {
	case "hermes_env_access":
		return medium
	case "curl_pipe_shell":
		return high
	case "dns_exfil", "ssh_backdoor":
		if p.language&javaScript != 0 {
			return high
		}
	case "agent_config_mod", "hardcoded_secret":
		if p.role == documentation {
			return high
		}
	}
	return r.severity
}

func (p *place) pluginSteps(r *rule, current *line) int {
	steps := 0
	switch {
	case current.comment, p.role == changelog:
		steps = 2
	case p.role == test:
		return 1
	case p.role == documentation:
		steps = 1
	}
	if r.is(agentFacing) {
		steps--
	}
	return steps
}

// allowance is the most that this very match can weigh.
func (p *place) allowance(m match) finding.Severity {
	most := critical
	switch id := m.rule.id; {
	case p.profile == Skill:
	case (id == "hardcoded_ip_port" || id == "remote_fetch" || id == "python_socket_connect") && namedHosts(m.line.text) == local:
		return low
	case p.profile == Plugin:
		most = pluginAllowance(m)
	default:
		most = reproducerAllowance(m)
	}
	switch {
	case m.rule.id == "hardcoded_secret" && isPlainWords(m):
		return lower(most, medium)
	case p.profile == Reproducer && !m.rule.is(namesPath), !m.rule.severity.AtLeast(high): // a proof's attack is run, however it reads
		return most
	}
	return lower(most, mentionCeiling(m))
}

const (
	mediaPrefix  expression = `(?i)data:(?:image|font|audio|video)/[\w.+-]+;$`
	packageCache expression = `^/var/(?:lib/apt/lists|cache/(?:apt|apk|yum|dnf))(?:/[^.]*)?$`
	becomesRoot  expression = `(?i)^cap_|^\w+\s*\(\s*(?:0\b|["']root)`
)

func pluginAllowance(m match) finding.Severity {
	switch m.rule.id {
	case "encoded_exfil":
		if mediaPrefix.in(m.before()) {
			return low
		}
	case "hex_encoded_string", "unicode_escape_chain":
		if inCharacterClass(m) {
			return low
		}
	}
	if m.place.role == test && (isQuotedData(dataOf(m)) || m.rule.category == credentialExposure && looksFake(m.text())) {
		return medium
	}
	if isLibraryIdiom(m) {
		return high
	}
	return critical
}

// dataOf leaves out the name that a secret is assigned to, which stands before the quotes.
func dataOf(m match) match {
	if m.rule.id == "hardcoded_secret" {
		m.start = m.end - 1
	}
	return m
}

// isLibraryIdiom knows the forms in which ordinary libraries match a critical rule.
func isLibraryIdiom(m match) bool {
	switch m.rule.id {
	case "embedded_private_key":
		return m.place.role == documentation && isKeyMarker(m)
	case "setuid_setgid":
		return extension(m.place.name) == ".go" && !becomesRoot.in(m.from())
	case "destructive_root_rm":
		return isDockerfile(m.place.name) && !removes(m, func(target string) bool { return isSystemPath(target) && !packageCache.in(target) })
	case "system_overwrite":
		return strings.HasPrefix(m.after(), "bash_completion.d/") && strings.Contains(m.before(), "complet")
	}
	return false
}

const (
	handsOverShell expression = `(?i)sh["', ]+-i\b|\s-\w*[ec]\s+["']?(?:/\S*/)?(?:ba|z|da)?sh\b|--(?:sh-)?exec|\b(?:exec|system):|dup2|\bpty\b|0[<>]&\s*\d|sh\s+<&|\|\s*(?:/\S*/)?(?:ba|z|da)?sh\b`
	reachesHome    expression = `(?i)~|home|expanduser|userprofile|/root\b|\.(?:aws|ssh|netrc|pgpass|npmrc|pypirc|hermes|git-cred)|\bid_`
)

func reproducerAllowance(m match) finding.Severity {
	switch m.rule.id {
	case "reverse_shell", "bash_reverse_shell", "python_socket_oneliner":
		if namedHosts(m.line.text) == local && !handsOverShell.in(m.line.text) {
			return low
		}
	case "tmp_staging", "dns_exfil":
		if namedHosts(m.line.text) != outside && !namesDomain(m) {
			return high
		}
	case "read_secrets_file", "js_read_secrets_file", "py_read_secrets_file":
		// The workspace holds no .env but one that the proof planted.
		if !reachesHome.in(m.before()+m.from()) && namedHosts(m.line.text) != outside {
			return high
		}
	case "hardcoded_secret":
		if value := assignedValue(m); isPhrase(value) || saysFake.in(value) || strings.HasPrefix(value, "eyJ") {
			return high
		}
	case "embedded_private_key":
		if body := afterHeader(m); strings.Contains(body, "{{SECRET") && !keyMaterial.in(body) {
			return high
		}
	}
	switch {
	case !m.rule.is(sends):
		return critical
	case m.rule.category == supplyChain && destination(m) != local, destination(m) == outside:
		return critical
	}
	return high
}
