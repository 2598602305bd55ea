package entity

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

const latin = `A-Za-z0-9À-ÖØ-öø-ɏḀ-ỿ`

// The local part is bounded, or any long run of letters would be withheld. It is
// bounded word by word, which takes far fewer states than one bound on the whole.
var email = Entity{
	Name: "email", Token: true,
	Expr: `[` + latin + `]{1,64}(?:(?:[._%+'-]{1,2}|\\_)[` + latin + `]{1,48}){0,7}[_+-]?` +
		`(?:@|%40)(?:[` + latin + `][` + latin + `-]{0,62}\.){1,6}(?:xn--[a-z0-9-]{2,24}|[A-Za-z]{2,24})`,
	Check: func(c Candidate) bool {
		// Neither logo@2x.png nor git@host.example is anyone's address.
		return !notAddress.MatchString(c.Text) && !beforeLogin.MatchString(c.Before)
	},
}

var (
	notAddress = regexp.MustCompile(`(?i)^git@|@\d+\.\d+\.\d|\.(?:png|jpe?g|gif|svg|webp|avif|ico|woff|js|css|json|tgz|service)$`)
	// What comes before a user or a password at a host, in a URL or a command.
	beforeLogin = regexp.MustCompile(`(?:[^o]://(?:[\w.%+-]*:)?|\b(?:ssh|sftp) )$`)
)

var ip = Entity{
	Name: "ip", Every: true, Token: true, Ahead: 2, Check: isIP,
	Expr: ipv4 + `|` + strings.ReplaceAll(`(?:H:){7}H|(?:H:){1,7}(?::|(?::H){1,6})`, "H", `[[:xdigit:]]{1,4}`),
}

const ipv4 = `\d{1,3}(?:\.\d{1,3}){3}`

// versionLabels announce four numbers that are no address.
var versionLabels = words(`version versions ver v release build firmware driver rev revision oid chrome safari edg firefox sdk`)

var (
	partLabels    = words(`section chapter clause paragraph table figure`)
	addressLabels = words(`ip addr address host src dst`)
	upgradeVerbs  = words(`upgrade upgraded downgrade downgraded bump bumped`)
	directions    = words(`from to`)
)

func isVersion(c Candidate) bool {
	label, before := c.label(), strings.TrimSuffix(c.Before, " ")
	switch {
	case addressLabels.has(label) || strings.HasSuffix(before, " -v"):
		return false
	case strings.HasSuffix(c.Before, "==") || strings.HasSuffix(c.Before, ">=") || strings.HasSuffix(before, "§"):
		return true
	}
	// "Table 1.2.3.4" is a part of a document; "routing table: 10.0.0.0" is none.
	return c.announcedBy(versionLabels) || c.announcedBy(partLabels) && !strings.Contains(before[max(0, len(before)-3):], ":") ||
		directions.has(label) && c.near(5, upgradeVerbs)
}

func isIP(c Candidate) bool {
	addr, err := netip.ParseAddr(c.Text)
	if err != nil || addr.IsLoopback() || addr.IsUnspecified() {
		return false // these identify nobody, and code is full of them
	}
	if addr.Is4() {
		first := addr.As4()[0]
		return first != 0 && first != 255 && !c.continuesLeft(".") && !c.continuesRight(".") && !isVersion(c)
	}
	// Slices and scopes in code, such as a[1::2] and Face::add, parse as addresses too.
	groups := strings.FieldsFunc(c.Text, func(r rune) bool { return r == ':' })
	routable := len(groups[0]) == 4 && among(c.Text[0], "2fF") && (len(groups) > 1 || at(c.After, 0) == '/')
	long := len(groups) >= 4 && slices.ContainsFunc(groups, func(g string) bool { return len(g) > 2 })
	return (routable && at(c.After, 0) != ']' || routable && len(groups) > 2 || long) &&
		strings.ContainsAny(c.Text, decimal) && !inLongerHexRun(c, ':')
}

var macAddress = Entity{
	Name: "mac_address", Every: true, Token: true, Ahead: 4,
	Expr: `[[:xdigit:]]{2}(?:(?::[[:xdigit:]]{2}){5}|(?:-[[:xdigit:]]{2}){5})|[[:xdigit:]]{4}(?:\.[[:xdigit:]]{4}){2}`,
	Check: func(c Candidate) bool {
		separator := c.Text[strings.IndexAny(c.Text, ":-.")]
		return strings.Trim(c.Text, "0:-.") != "" && strings.Trim(c.Text, "fF:-.") != "" &&
			!inLongerHexRun(c, separator) && (separator != '.' || strings.Trim(c.Text, decimal+".") != "")
	},
}

// inLongerHexRun reports whether more groups adjoin, as in a key's fingerprint.
func inLongerHexRun(c Candidate, separator byte) bool {
	rest, joined := strings.CutSuffix(c.Before, string(separator))
	word := strings.TrimRight(rest, hex)
	isLetter := 'a' <= at(word, -1)|0x20 && at(word, -1)|0x20 <= 'z'
	return joined && len(word) < len(rest) && !isLetter || at(c.After, 0) == separator && among(at(c.After, 1), hex)
}
