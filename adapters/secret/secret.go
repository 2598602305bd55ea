// Package secret reads a secret from the environment variable or the file that a
// setting names.
package secret

import (
	"fmt"
	"os"
	"strings"
)

// Read takes the value of a …_env setting and that of its …_file twin.
func Read(env, file string) (value string, err error) {
	if env != "" {
		if value = strings.TrimSpace(os.Getenv(env)); value == "" {
			err = fmt.Errorf("the environment variable %s is not set", env)
		}
		return value, err
	}
	data, err := os.ReadFile(file)
	if value = strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff")); err == nil && value == "" {
		err = fmt.Errorf("the file %s is empty", file)
	}
	return value, err
}
