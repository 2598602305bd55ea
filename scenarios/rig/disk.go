package rig

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Search returns the files of the data folder that hold text. A running server may
// not have written everything yet, so stop it before trusting an empty answer.
func (s *Server) Search(text string) (files []string, err error) {
	err = fs.WalkDir(os.DirFS(s.Data), ".", func(name string, entry fs.DirEntry, err error) error {
		var data []byte
		if err == nil && !entry.IsDir() {
			data, err = os.ReadFile(filepath.Join(s.Data, name))
		}
		if bytes.Contains(data, []byte(text)) {
			files = append(files, name)
		}
		if errors.Is(err, fs.ErrNotExist) && name != "." {
			return nil // the server has just removed it
		}
		return err
	})
	return files, err
}
