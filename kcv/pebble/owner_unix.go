//go:build unix

package pebble

import (
	"os"
	"syscall"
)

// giveToOwner gives a file that root made to the owner of dir, who could not read it otherwise.
func giveToOwner(dir, name string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	info, err := os.Stat(dir)
	if err != nil {
		return err
	}
	owner := info.Sys().(*syscall.Stat_t)
	return os.Lchown(name, int(owner.Uid), int(owner.Gid))
}
