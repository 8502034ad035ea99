package workspace

import (
	"io/fs"
	"syscall"
	"time"
)

// changeTime is one that no program can set back, as cp -p does the modification time.
func changeTime(info fs.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctim.Unix())
}
