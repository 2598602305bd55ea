// Package secret makes secrets, and reads one from the environment variable or the
// file that a setting names.
package secret

import (
	"crypto/rand"
	"fmt"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read takes the value of a …_env setting and that of its …_file twin.
func Read(env, file string) (value string, err error) {
	if env != "" {
		if value = strings.TrimSpace(os.Getenv(env)); value == "" {
			err = fmt.Errorf("the environment variable %s is not set", env)
		}
		return value, err
	}
	if value, err = File(file); err == nil && value == "" {
		err = fmt.Errorf("the file %s is empty", file)
	}
	return value, err
}

// File reads a file that holds one secret, as an editor or PowerShell may have saved it.
func File(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	return strings.TrimSpace(string(data)), err
}

// New makes a token or a secret.
func New() string { return "dg_" + rand.Text() }
