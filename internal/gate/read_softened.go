package gate

import (
	"cmp"

	"proofgate/internal/decode"
	"proofgate/internal/finding"
	"proofgate/internal/ingest"
)

// asJudged takes back what the change itself does to soften its findings. dropped are those that it takes out of a
// committed findings file.
func asJudged(r revisions, head, base []ingest.File) (files []ingest.File, dropped []finding.Finding, said remarks) {
	text := func(v *revision) func(string) string {
		return func(name string) string {
			data, _ := v.read(name, ingest.MaxSourceBytes) // What is no source file has no comments.
			return string(decode.Text(data))
		}
	}
	change := ingest.Change{Files: r.diff.Files(), Before: text(r.base), After: text(r.head)}
	for _, file := range head {
		files = append(files, ingest.Unsuppress(file, change))
	}
	if base == nil {
		return files, nil, said
	}
	files, weakened, dropped := ingest.Restore(files, base)
	for _, id := range weakened {
		said.warn(id, "the change softens this finding in its findings file, so it is judged as the base has it")
	}
	return files, dropped, said
}

// stillClaimed keeps the dropped findings whose code the head still has, at their places there. That the author
// deleted a claim is no evidence of a fix.
func stillClaimed(r revisions, dropped []finding.Finding) (file ingest.File, said remarks) {
	change := r.change
	for _, f := range dropped {
		if change.From.File(f.File) != nil && r.diff.Changed(f.File) {
			now := change.Follow(change.From.At(f.File, f.Line))
			if renamed, found := r.diff.RenamedTo(f.File); now.Gone && found && change.From.File(f.File).Language == "" {
				now.Gone, now.Place.File = false, renamed
			}
			if now.Gone {
				continue
			}
			if line := cmp.Or(now.Place.Statement.First, now.Place.Lines.First); now.Place.HasFunction() || line > 0 {
				f.Line, f.EndLine = line, 0
			} else if now.Changed {
				f.Line, f.EndLine = 0, 0
			}
			f.File = now.Place.File
		}
		file.Findings = append(file.Findings, f)
	}
	if n := len(file.Findings); n > 0 {
		said.skipped("The change removes %d finding(s) from a committed findings file, and keeps their code. "+
			"They count until it is merged, and only a reproducer can show that they are fixed.", n)
	}
	if n := len(dropped) - len(file.Findings); n > 0 {
		said.skipped("The change removes %d finding(s) from a committed findings file, with their code.", n)
	}
	return file, said
}
