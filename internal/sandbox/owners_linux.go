package sandbox

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const accessACL, defaultACL = "system.posix_acl_access", "system.posix_acl_default"

// isOurs reports whether a box could change what a tree holds, but for the removed paths. An overlay cannot copy up
// what names a user or group that the box does not know, as owner or in an access list. Root's boxes know them all,
// so there only the owner of the first level counts. Nobody writes deep in installed packages, which are most of a tree.
func isOurs(dir string, removed map[string]bool) bool {
	uid, gid := os.Geteuid(), os.Getegid()
	return filepath.WalkDir(dir, func(name string, entry fs.DirEntry, _ error) error {
		relative := strings.TrimPrefix(name[len(dir):], "/")
		var stat syscall.Stat_t
		switch parent := filepath.Base(filepath.Dir(name)); {
		case removed[relative] || syscall.Lstat(name, &stat) != nil:
		case int(stat.Uid) != uid, uid != 0 && (int(stat.Gid) != gid || namesOthers(name, accessACL)):
			return fs.ErrPermission
		case uid != 0 && entry.IsDir() && namesOthers(name, defaultACL):
			return fs.ErrPermission
		case relative == "" || uid != 0 && parent != "node_modules" && parent != "site-packages":
			return nil
		}
		if entry != nil && entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	}) == nil
}

// namesOthers reports whether one of a file's access lists has an entry for another user or group.
func namesOthers(name, attribute string) bool {
	const headerSize, entrySize, namedUser, namedGroup = 4, 8, 2, 8
	var list [headerSize + 32*entrySize]byte
	size, err := unix.Lgetxattr(name, attribute, list[:])
	for at := headerSize; at+entrySize <= size; at += entrySize {
		tag, id := binary.LittleEndian.Uint16(list[at:]), int(binary.LittleEndian.Uint32(list[at+4:]))
		if tag == namedUser && id != os.Geteuid() || tag == namedGroup && id != os.Getegid() {
			return true
		}
	}
	return errors.Is(err, unix.ERANGE)
}
