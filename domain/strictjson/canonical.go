package strictjson

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Decimal is Digits × 10^Exp, with no zero at either end of the signed digits.
// Equal numbers are equal decimals, however they were spelled.
type Decimal struct {
	Digits string
	Exp    int
}

// SplitExponent cuts a JSON number at its exponent.
func SplitExponent(number string) (mantissa string, exp int) {
	i := strings.IndexAny(number, "eE")
	if i < 0 {
		return number, 0
	}
	exp, _ = strconv.Atoi(number[i+1:]) // out of range gives the nearest int
	return number[:i], exp
}

// ParseDecimal reads a JSON number exactly.
func ParseDecimal(number string) Decimal {
	mantissa, exp := SplitExponent(number)
	mantissa, negative := strings.CutPrefix(mantissa, "-")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	padded := strings.TrimLeft(whole+fraction, "0")
	digits := strings.TrimRight(padded, "0")
	if digits == "" {
		return Decimal{Digits: "0"}
	}
	exp += len(padded) - len(digits) - len(fraction)
	if negative {
		digits = "-" + digits
	}
	return Decimal{digits, exp}
}

// Canonical gives equal values equal bytes: keys are sorted, strings have one
// spelling, and 40.0 is 40. Unlike RFC 8785, it rounds no number. The value must
// have passed Parse.
func Canonical(value jsontext.Value) []byte {
	dec := jsontext.NewDecoder(bytes.NewBuffer(value))
	var spelled []byte
	copied := 0
	for tok, err := dec.ReadToken(); err == nil; tok, err = dec.ReadToken() {
		if tok.Kind() == '0' {
			number, end := tok.String(), int(dec.InputOffset())
			d := ParseDecimal(number)
			spelled = append(append(spelled, value[copied:end-len(number)]...), d.Digits+"e"+strconv.Itoa(d.Exp)...)
			copied = end
		}
	}
	out, _ := jsontext.AppendFormat(nil, append(spelled, value[copied:]...), jsontext.ReorderRawObjects(true), jsontext.PreserveRawStrings(false))
	return out
}
