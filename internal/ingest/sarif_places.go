package ingest

import (
	"cmp"
	"net/url"
	"strings"

	"proofgate/internal/finding"
)

// locate finds the one file of the checkout that a location means.
func (r *run) locate(place location) (name string, placed bool) {
	return r.tree.locate(r.path(place.PhysicalLocation.ArtifactLocation), place.snippet())
}

func (l location) snippet() snippet {
	region := l.PhysicalLocation.Region
	text := strings.TrimSpace(string(region.Snippet.Text))
	if text == "requires login" { // Semgrep's stand-in.
		text = ""
	}
	return snippet{text, int(region.StartLine.value), int(region.EndLine.value)}
}

// path is the file that an artifact location names.
func (r *run) path(place artifactLocation) string {
	if artifact := at(r.artifacts, place.Index); artifact != nil && (place.URI == "" || place.URI == artifact.Location.URI) {
		place.URI, place.URIBaseID = artifact.Location.URI, cmp.Or(place.URIBaseID, artifact.Location.URIBaseID)
	}
	if place.URI == "" {
		return ""
	}
	name, known := r.paths[place]
	if !known {
		name = r.resolve(place)
		r.paths[place] = name
	}
	return name
}

func (r *run) resolve(place artifactLocation) string {
	const longestChain = 16
	uri, baseID, absolute := place.URI, place.URIBaseID, ""
	for range longestChain {
		if baseID == "" || isRooted(uri) {
			break
		}
		base, declared := r.bases[baseID]
		if !declared {
			base, declared = r.bases[strings.Trim(baseID, "%")]
		}
		if !declared && (baseID == "%GOROOT%" || baseID == "%GOMODCACHE%") {
			return baseID + "/" + uri
		}
		joined := strings.TrimSuffix(base.URI, "/") + "/" + uri
		if isRooted(base.URI) {
			absolute = r.resolveURI(joined)
			break
		}
		if base.URI != "" {
			uri = joined
		}
		baseID = base.URIBaseID
	}
	// A base on the scanner's machine that leads nowhere here is taken for the checkout.
	if absolute != "" && !isRooted(absolute) {
		return absolute
	}
	return r.resolveURI(uri)
}

func isRooted(uri string) bool {
	return isAbsolute(strings.ReplaceAll(uri, `\`, "/")) || hasFileScheme(uri) || strings.Contains(uri, "://")
}

// resolveURI decodes once. Some scanners do not encode, so a file that has the undecoded name wins.
func (r *run) resolveURI(uri string) string {
	raw := r.tree.resolve(uri)
	decoded, err := url.PathUnescape(uri)
	if err != nil || decoded == uri || strings.Contains(raw, "://") || strings.Contains(raw, "%") && r.tree.has(raw) {
		return raw
	}
	return r.tree.resolve(strings.ToValidUTF8(decoded, "\uFFFD"))
}

// addRelated records a result's other places. A data flow corroborates the finding.
func (r *run) addRelated(f *finding.Finding, res *result) {
	add := func(place location) {
		name, _ := r.locate(place)
		frame := finding.Frame{File: name, Line: place.snippet().line}
		if frame.File != f.File || frame.Line != f.Line {
			f.Related = withRelated(f.Related, frame)
		}
	}
	for _, place := range res.Locations[min(1, len(res.Locations)):] {
		add(place)
	}
	for _, flow := range res.CodeFlows {
		for _, thread := range flow.ThreadFlows {
			for _, step := range thread.Locations {
				if shared := at(r.flowSteps, step.Index); shared != nil {
					add(shared.Location)
				}
				add(step.Location)
				f.Corroborated = true
			}
		}
	}
	for _, place := range res.RelatedLocations {
		add(place)
	}
}
