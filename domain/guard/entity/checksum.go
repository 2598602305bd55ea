package entity

import (
	"bytes"
	"crypto/sha256"
	"math/big"
	"strings"
)

// luhn checks the digits of text, whatever stands between them.
func luhn(text string) bool {
	sum, count := 0, 0
	for i := len(text) - 1; i >= 0; i-- {
		if isDigit(text[i]) {
			d := int(text[i]-'0') << (count % 2)
			sum, count = sum+d%10+d/10, count+1
		}
	}
	return count > 0 && sum%10 == 0
}

// weighted returns the sum of the leading digits, each times its weight.
func weighted(digits string, weights ...int) int {
	sum := 0
	for i, w := range weights {
		sum += w * int(digits[i]-'0')
	}
	return sum
}

// mod97 reads digits and capitals as ISO 7064 does, with A as 10.
func mod97(text string) int {
	rest := 0
	for _, c := range []byte(text) {
		if isDigit(c) {
			rest = (rest*10 + int(c-'0')) % 97
		} else {
			rest = (rest*100 + int(c-'A') + 10) % 97
		}
	}
	return rest
}

// base58Check verifies a 25-byte address whose last four bytes hash the others.
func base58Check(text string) bool {
	const alphabet = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
	var value big.Int
	for _, c := range []byte(text) {
		value.Mul(&value, big.NewInt(58)).Add(&value, big.NewInt(int64(strings.IndexByte(alphabet, c))))
	}
	var address [25]byte
	if value.BitLen() > 8*len(address) {
		return false
	}
	value.FillBytes(address[:])
	sum := sha256.Sum256(address[:21])
	sum = sha256.Sum256(sum[:])
	return bytes.Equal(sum[:4], address[21:])
}

// bech32 verifies an address that begins with "bc1", by BIP 173 or BIP 350.
func bech32(text string) bool {
	const alphabet = "qpzry9x8gf2tvdw0s3jn54khce6mua7l"
	values := []int{'b' >> 5, 'c' >> 5, 0, 'b' & 31, 'c' & 31}
	for _, c := range []byte(text[len("bc1"):]) {
		values = append(values, strings.IndexByte(alphabet, c))
	}
	sum := 1
	for _, v := range values {
		top := sum >> 25
		sum = (sum&0x1ffffff)<<5 ^ v
		for i, generator := range [...]int{0x3b6a57b2, 0x26508e6d, 0x1ea119fa, 0x3d4233dd, 0x2a1462b3} {
			sum ^= generator * (top >> i & 1)
		}
	}
	return sum == 1 || sum == 0x2bc830a3
}
