// Command release builds the archives of a release into dist. Run it in the module's root:
//
//	go run ./cmd/release [OS/ARCH…]
//
// The same commit and the same Go release give the same bytes on any machine.
package main

import (
	"bytes"
	"crypto/sha256"
	"debug/buildinfo"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const (
	program = "./cmd/draftgate"
	dist    = "dist"
)

var everyTarget = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}

func main() {
	log.SetFlags(0)
	targets := everyTarget
	if len(os.Args) > 1 {
		targets = os.Args[1:]
	}
	if err := release(targets); err != nil {
		log.Fatal("release: ", err)
	}
}

func release(targets []string) error {
	if err := os.MkdirAll(dist, 0o755); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, name := range targets {
		system, arch, ok := strings.Cut(name, "/")
		if !ok {
			return fmt.Errorf("%q is not a target such as %s", name, everyTarget[0])
		}
		file, data, err := target{system, arch}.pack()
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if err := os.WriteFile(filepath.Join(dist, file), data, 0o644); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(data), file)
		log.Print(filepath.Join(dist, file))
	}
	return os.WriteFile(filepath.Join(dist, "SHA256SUMS"), sums.Bytes(), 0o644)
}

type target struct{ system, arch string }

// goTool runs the go command, with every setting fixed that a builder's own
// environment could bring into the binary.
func (t target) goTool(args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), "GOOS="+t.system, "GOARCH="+t.arch, "CGO_ENABLED=0",
		"GOFLAGS=-mod=readonly", "GOWORK=off", "GOAMD64=v1", "GOARM64=v8.0", "GOFIPS140=off", "GOEXPERIMENT=")
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	return strings.TrimSpace(string(out)), err
}

// pack returns the target's archive and its name.
func (t target) pack() (name string, data []byte, err error) {
	binary, err := t.build()
	if err != nil {
		return "", nil, err
	}
	version, committed, err := stamp(binary)
	if err != nil {
		return "", nil, err
	}
	notices, err := t.notices(program)
	if err != nil {
		return "", nil, err
	}
	executable, suffix, write := "draftgate", ".tar.gz", writeTar
	if t.system == "windows" {
		executable, suffix, write = "draftgate.exe", ".zip", writeZip
	}
	name = fmt.Sprintf("draftgate_%s_%s_%s", strings.TrimPrefix(version, "v"), t.system, t.arch)
	files := []file{{name + "/" + executable, 0o755, binary}, {name + "/THIRD_PARTY_NOTICES", 0o644, notices}}
	for _, path := range []string{"LICENSE", "README.md", "CHANGELOG.md"} {
		text, err := os.ReadFile(path)
		if err != nil {
			return "", nil, err
		}
		files = append(files, file{name + "/" + path, 0o644, text})
	}
	var archive bytes.Buffer
	err = write(&archive, files, committed)
	return name + suffix, archive.Bytes(), err
}

func (t target) build() ([]byte, error) {
	path := filepath.Join(dist, "binary")
	defer os.Remove(path)
	if _, err := t.goTool("build", "-trimpath", "-buildvcs=true", "-ldflags=-s -w", "-o", path, program); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// stamp returns the version that a binary reports, and the time of its commit.
func stamp(binary []byte) (version string, committed time.Time, err error) {
	info, err := buildinfo.Read(bytes.NewReader(binary))
	if err != nil {
		return "", committed, err
	}
	settings := map[string]string{}
	for _, s := range info.Settings {
		settings[s.Key] = s.Value
	}
	if settings["vcs.modified"] != "false" {
		return "", committed, errors.New("a release is built from a git clone with nothing uncommitted")
	}
	committed, err = time.Parse(time.RFC3339, settings["vcs.time"])
	return info.Main.Version, committed, err
}
