package entity

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/draftgate/draftgate/domain/guard/fold"
)

// A phone number has no checksum. Some shapes are enough on their own; any other
// run of 7 to 15 digits needs words around it that say what it is.
var phone = Entity{
	Name: "phone", Every: true, Token: true, Check: isPhone, Ahead: len(" (mobile)"),
	Expr: `(?:` +
		`\+(?:\d{1,15}| \d{1,3})(?:[ .-]?\(\d{1,5}\)[ .-]?\d{1,10}| \d{2,5} ?/ ?\d{2,10})?(?:[ .-]\d{1,10}){0,6}` + // with a country code
		`|(?:[18][ .-]?|0\d{1,3})?\(\+?\d{2,5}\)[ .-]?\d{2,10}(?:[ .-]\d{2,8}){0,3}` + // with an area code in brackets
		`|(?:[18][ .-])?\d{2,6}(?:[ ./-]\d{2,10})(?:[ .-]\d{2,8}){0,3}` +
		`|(?:\(\d{3}\) |\d{3} - )\d{3} - \d{4}|0\d{1,3}ー\d{1,4}ー\d{3,4}` + // with wide dashes
		`|\d{7,15}` +
		`)(?: ?(?:x|ext\.? ?)\d{1,6})?`,
}

var (
	northAmerican = regexp.MustCompile(`^(?:(?:00)?1[ .-]?)?(?:\(\d{3}\)[ .-]?\d{3}[ .-]?|\d{3}-\d{3}-|\(\d{3}\) \d{3} - |\d{3}\.\d{3}\.|[2-9]\d\d \d{3}[ -])\d{4}$`)
	national      = regexp.MustCompile(`^(?:\(?0(?:[1-9]|0[1-9])|\(\+?\d{2,3}\)|1[3-9]\d[ -]\d{4}[ -]\d{4}$|8 ?\(?\d{3}\)? ?\d{3}-\d\d-\d\d$)`)
	// Lists that look like those: round sizes, bits, file modes.
	series   = regexp.MustCompile(`^(?:(?:[01]\d0-\d\d0-|\d\d0 \d\d0 )\d\d00|[01 ]+|0\d+(?: 0\d+)+)$`)
	ibanHead = regexp.MustCompile(`\b[A-Z]{2}\d\d(?: [A-Z\d]{4})+ $`)
	// Dates, spans of years, decimals, addresses and national ids.
	notPhone = regexp.MustCompile(`^(?:(?:19|20)\d\d[./-][01]\d[./-][0-3]\d(?: |$)|[0-3]\d[./-][0-3]\d[./-](?:19|20)\d\d(?: |$)` +
		`|(?:19|20)\d\d[ /-](?:19|20)\d\d$|\+?\d+\.\d{1,6}$|\d\d\.\d{6,} |\d{1,3}(?:\.\d{1,3}){3}$|\d{3}-\d\d-\d{4}$|\d\d` + monthAndDay + `-[1-8]\d{6}$` +
		// A whole number, and another after it.
		`|(?:\+?1[ .-])?\(?\d{3}\)?[ .-]\d{3}[-.]\d{4} \d+$|0\d\d \d{4} \d{4} \d+$)`)

	phoneLabels = words(`phone phones telephone tel ph mobile mob cell cellphone fax landline hotline helpline whatsapp
		telefon telefono teléfono téléphone telefone telefoon tél handy móvil celular cellulare portable телефон тел
		telefonnummer handynummer rufnummer mobilnummer telefoonnummer`)
	// hints make a likely shape a phone number from a few words away.
	hints    = words(`llame llámame llámanos appelez appelle ligue chiama chiamami anrufen erreichbar звоните позвоните`)
	pronouns = words(`me us him her them`)
	// placeLabels name a line only where they stand as a label: "Office: 555 0100".
	placeLabels = words(`office home work desk direct contact`)
	dialVerbs   = words(`call dial`)
	phoneVerbs  = words(`call calls called calling ring text texts texted texting sms message messages reach reached
		reachable contact contacted dialing dial dialed dialled answer answering phoned`)
	voiceVerbs   = words(`call calling ring dial reach reached reachable contact phoned`)
	prepositions = words(`at on to me us`)
	owners       = words(`my your his her our their contact`)
	possessive   = words(`s`)
	numberWords  = words(`number nummer numéro número numero`)
)

func isPhone(c Candidate) bool {
	number := c.Text
	if i := strings.IndexAny(number, "xe"); i >= 0 {
		number = strings.TrimSpace(number[:i])
	}
	count := countDigits(number)
	international := number[0] == '+'
	switch {
	case count < 7 || count > 15 || c.continuesRight(".-:") || c.isAmount():
		return false
	case !international && c.continuesLeft(".-") || notPhone.MatchString(number):
		return false
	case count == 12 && !international && namesMyNumber(c):
		return false
	case strings.Count(number, ".") == 1 && !strings.ContainsAny(number, " -("):
		return announcedAsPhone(c, number) // it could be a decimal
	case international && count >= 10:
		return strings.TrimLeft(number, "+ ")[0] != '0'
	case northAmerican.MatchString(number):
		unmistakable := count > 10 || number[0] == '('
		return unmistakable || !c.isOther() && !series.MatchString(number) || announcedAsPhone(c, number)
	case c.continuesLeft(" ") && !international:
		return false
	}
	if national.MatchString(number) && !anotherGroupFollows(c) && !c.isOther() && !series.MatchString(number) {
		// A leading zero or an area code, written in groups.
		if number[0] == '(' && count >= 8 || count >= 10 && count <= 13 && count < len(number) {
			return !ibanHead.MatchString(c.Before)
		}
	}
	return announcedAsPhone(c, number) || count < len(number) && labelledAfter(c)
}

// namesMyNumber knows the names of Japan's personal number.
func namesMyNumber(c Candidate) bool {
	return strings.Contains(c.Before, "My Number") || c.mentions("my_number", "mynumber", "個人番号", "マイナンバー")
}

// anotherGroupFollows tells the rest of a longer number from "9am" or "24/7".
func anotherGroupFollows(c Candidate) bool {
	if !c.continuesRight(" ") {
		return false
	}
	rest := strings.TrimLeft(c.After[1:], decimal)
	return len(c.After)-len(rest) > len(" 24") || !among(at(rest, 0), ":/aph")
}

// announcedAsPhone knows "Phone: …", "my number is …" and "call Ann at …".
func announcedAsPhone(c Candidate, number string) bool {
	label, grouped := c.label(), countDigits(number) < len(number)
	switch {
	case phoneLabels.has(label):
		return true
	case dialVerbs.has(label) && strings.HasSuffix(strings.TrimRight(c.Before, " *:"), label):
		return true
	case placeLabels.has(label) && at(strings.TrimRight(c.Before, " *"), -1) == ':':
		return true
	case prepositions.has(label) && (c.near(5, phoneVerbs) || c.near(4, phoneLabels)):
		// Bare digits are also "the answer to" a sum, and "the message at" a time.
		return grouped || c.near(3, pronouns) || label != "to" && c.near(5, voiceVerbs) || len(number) >= 10 && isLikely(number)
	case hasEasternCue(strings.TrimRight(c.Before, easternFillers), strings.HasSuffix), ownedNumber(c, owners):
		return true
	case !isLikely(number) || c.isOther():
		return false
	case !strings.ContainsFunc(label, fold.IsLetter) && hasEasternCue(c.Before, strings.Contains):
		return grouped || number[0] <= '1' && len(number) >= 10
	case c.near(5, phoneLabels):
		return c.near(5, numberWords) || at(strings.TrimRight(c.Before, " *"), -1) == ':'
	}
	return c.near(4, hints) || len(number) >= 10 && ownedNumber(c, possessive) ||
		c.mentions("contact:", "mon numéro", "mi número", "meu número", "mio numero", "meine nummer")
}

// isLikely reports whether a number has a phone's usual length, and is neither
// round nor a time in seconds.
func isLikely(number string) bool {
	count := countDigits(number)
	seconds := len(number) == 10 && number[0] == '1'
	local := count == 7 && number[3] == '-'
	return (local || count >= 9 && count <= 11) && !seconds && !strings.HasSuffix(number, " 000") && !strings.HasSuffix(number, "00000")
}

// Chinese, Japanese and Korean put these between a label and its value.
const easternFillers = " :*\"\uFFFD号码碼號番是为為はが번호는은"

func hasEasternCue(text string, has func(text, cue string) bool) bool {
	for _, cue := range [...]string{"電話", "电话", "携帯", "手机", "手機", "热线", "座机", "联系", "联系方式", "連絡先", "전화", "휴대폰", "연락처"} {
		if has(text, cue) {
			return true
		}
	}
	return false
}

// ownedNumber knows "my number is …".
func ownedNumber(c Candidate, owners wordSet) bool {
	afterNumber := false
	for word := range c.wordsBefore() {
		if afterNumber && owners.has(word) || !fillers.has(word) {
			return afterNumber && owners.has(word)
		}
		afterNumber = afterNumber || strings.EqualFold(word, "number")
	}
	return false
}

// labelledAfter knows "555 0100 (mobile)", but not "1 200 000 mobile users".
func labelledAfter(c Candidate) bool {
	rest := strings.TrimLeft(c.After, " (-")
	after := strings.TrimLeftFunc(rest, unicode.IsLetter)
	word := rest[:len(rest)-len(after)]
	return (phoneLabels.has(word) || placeLabels.has(word)) && at(after, 0) != ' ' && at(after, 0) != ':'
}
