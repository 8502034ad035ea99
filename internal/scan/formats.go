package scan

import (
	"slices"
	"strings"
)

var (
	binaryExtensions  = []string{".exe", ".dll", ".so", ".dylib", ".bin", ".dat", ".com", ".msi", ".dmg", ".app", ".deb", ".rpm", ".pyc"}
	mediaExtensions   = []string{".png", ".jpg", ".jpeg", ".gif", ".webp", ".ico", ".mp3", ".mp4", ".wav", ".ttf", ".otf", ".woff", ".woff2"}
	archiveExtensions = []string{".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".zst", ".7z", ".rar", ".jar", ".whl", ".egg"}
)

func startsWithAny(content string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(content, prefix) })
}

// isExecutable knows ELF, Mach-O, Java, WebAssembly, Android and Windows programs.
func isExecutable(content string) bool {
	return startsWithAny(content, "\x7fELF", "\xfe\xed\xfa\xce", "\xfe\xed\xfa\xcf", "\xce\xfa\xed\xfe", "\xcf\xfa\xed\xfe",
		"\xca\xfe\xba\xbe", "\x00asm", "dex\n0", "MZ\x90") ||
		strings.HasPrefix(content, "MZ") && strings.Contains(content[:min(len(content), 64)], "\x00")
}

func isArchive(content string) bool {
	const tarMagicAt = 257
	return startsWithAny(content, "PK\x03\x04", "\x1f\x8b", "\xfd7zXZ", "\x28\xb5\x2f\xfd", "7z\xbc\xaf", "Rar!\x1a", "!<arch>\n") ||
		strings.HasPrefix(content, "BZh") && strings.HasPrefix(content[min(len(content), 4):], "1AY&SY") ||
		startsWithAny(content[min(len(content), tarMagicAt):], "ustar\x00", "ustar  \x00")
}
