package scan

import (
	"fmt"
	"slices"

	"proofgate/internal/decode"
	"proofgate/internal/finding"
)

// check is a rule about files rather than lines. A reproducer has the plugin's severity.
type check struct {
	id, category  string
	skill, plugin finding.Severity
	description   string
}

var (
	tooManyFiles         = check{"too_many_files", structural, medium, medium, "more files than a reviewer will read"}
	oversizedFile        = check{"oversized_file", structural, medium, medium, "a file too large to review"}
	oversizedSkill       = check{"oversized_skill", structural, low, "", "a skill too large to review"}
	oversizedBundle      = check{"oversized_bundle", structural, "", medium, "a bundle too large to review"}
	binaryFile           = check{"binary_file", structural, critical, high, "compiled code or opaque data"}
	unexpectedExecutable = check{"unexpected_executable", structural, medium, "", "an executable file that is not a known kind of script"}
	unscannedFile        = check{"unscanned_file", structural, high, high, "content that the scan could not read"}
	symlinkEscape        = check{"symlink_escape", traversal, critical, critical, "a link that leads out of the directory"}
	brokenSymlink        = check{"broken_symlink", traversal, medium, medium, "a link that leads nowhere, or in a circle"}
)

func (c check) found(profile Profile, name, detail string) Finding {
	severity := c.plugin
	if profile == Skill {
		severity = c.skill
	}
	return Finding{PatternID: c.id, Severity: severity, Category: c.category, File: name, Match: excerpt(detail, 0), Description: c.description}
}

const (
	kib = 1 << 10
	// maxRead is how much of one file is scanned.
	maxRead = 64 << 20
)

type limits struct {
	files           int
	fileSize, total int64
	oversized       check
}

func limitsOf(profile Profile) limits {
	if profile == Skill {
		return limits{50, 256 * kib, 5120 * kib, oversizedSkill}
	}
	return limits{400, 1024 * kib, 10240 * kib, oversizedBundle}
}

func overLimit(size, limit int64) string {
	return fmt.Sprintf("%d KiB; the limit is %d", (size+kib-1)/kib, limit/kib)
}

func checkTotals(profile Profile, files int, size int64) []Finding {
	var findings []Finding
	limit := limitsOf(profile)
	if files > limit.files {
		findings = append(findings, tooManyFiles.found(profile, ".", fmt.Sprintf("%d files; the limit is %d", files, limit.files)))
	}
	if size > limit.total {
		findings = append(findings, limit.oversized.found(profile, ".", overLimit(size, limit.total)))
	}
	return findings
}

func (f file) checkStructure(profile Profile) []Finding {
	var findings []Finding
	if limit := limitsOf(profile).fileSize; f.size > limit {
		findings = append(findings, oversizedFile.found(profile, f.name, overLimit(f.size, limit)))
	}
	if f.size > int64(len(f.content)) {
		findings = append(findings, unscannedFile.found(profile, f.name, fmt.Sprintf("only the first %d KiB were read", len(f.content)/kib)))
	}
	suffix := extension(f.name)
	if profile == Skill && f.mode&0o111 != 0 && !slices.Contains([]string{".sh", ".bash", ".py", ".rb", ".pl"}, suffix) {
		findings = append(findings, unexpectedExecutable.found(profile, f.name, "mode "+f.mode.String()))
	}
	var opaque Finding
	switch {
	case isExecutable(f.content):
		opaque = binaryFile.found(profile, f.name, "starts like an executable")
	case decode.IsLFSPointer([]byte(clip(f.content))):
		opaque = unscannedFile.found(profile, f.name, "a Git LFS pointer; run git lfs pull")
		if slices.Contains(mediaExtensions, suffix) {
			opaque.Severity = medium
		}
	case slices.Contains(binaryExtensions, suffix):
		opaque = binaryFile.found(profile, f.name, "extension "+suffix)
	case startsWithAny(f.content, "\xff\xfe\x00\x00", "\x00\x00\xfe\xff"):
		opaque = unscannedFile.found(profile, f.name, "UTF-32 text; save it as UTF-8")
	case isArchive(f.content), slices.Contains(archiveExtensions, suffix):
		opaque = unscannedFile.found(profile, f.name, "an archive")
	default:
		return findings
	}
	if f.attack {
		opaque.Severity = low
	}
	return append(findings, opaque)
}
