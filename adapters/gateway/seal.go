package gateway

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"strings"
)

// sealer hides masked thinking in its signature. A provider takes signed thinking
// back only unchanged, so the client carries the original, encrypted, and the
// gateway stores nothing.
type sealer struct{ cipher.AEAD }

// sealedPrefix is a whole group of base64, so the signature as a whole is base64 too.
const sealedPrefix = "dgseal01"

func newSealer(secret string) (sealer, error) {
	key, err := hkdf.Key(sha256.New, []byte(secret), nil, "draftgate thinking", 32)
	if err != nil {
		return sealer{}, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return sealer{}, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return sealer{aead}, err
}

func (s sealer) seal(workspace, thinking, signature string) string {
	return sealedPrefix + base64.StdEncoding.EncodeToString(s.Seal(nil, nil, []byte(signature+"\x00"+thinking), []byte(workspace)))
}

// open reports false for a signature that it did not make for that workspace.
func (s sealer) open(workspace, sealed string) (thinking, signature string, ok bool) {
	encoded, ok := strings.CutPrefix(sealed, sealedPrefix)
	if !ok {
		return "", "", false
	}
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err == nil {
		data, err = s.Open(nil, nil, data, []byte(workspace))
	}
	signature, thinking, _ = strings.Cut(string(data), "\x00")
	return thinking, signature, err == nil
}
