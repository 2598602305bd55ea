package datadir

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// makePrivate gives a folder and what it holds to this user and the system alone.
// File modes say nothing about other users here.
func makePrivate(folder string) error {
	me, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return err
	}
	descriptor, err := windows.SecurityDescriptorFromString("D:P(A;OICI;FA;;;SY)(A;OICI;FA;;;" + me.User.Sid.String() + ")")
	if err != nil {
		return err
	}
	list, _, err := descriptor.DACL()
	if err != nil {
		return err
	}
	const uninherited = windows.DACL_SECURITY_INFORMATION | windows.PROTECTED_DACL_SECURITY_INFORMATION
	return windows.SetNamedSecurityInfo(folder, windows.SE_FILE_OBJECT, uninherited, nil, nil, list, nil)
}

// Sync puts a file on the disk. Windows flushes only what is open for writing, which
// os cannot do to a folder, so a folder's list is left to the file system's journal.
func Sync(path string) error {
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
