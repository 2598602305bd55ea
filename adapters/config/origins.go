package config

import (
	"net/url"
	"strconv"
	"strings"
)

// resolveOrigins writes each origin as a browser sends it.
func (c *Config) resolveOrigins(doc document, origins []string) error {
	for i, written := range origins {
		origin := strings.ToLower(strings.TrimSuffix(strings.TrimSpace(written), "/"))
		if origin != "*" {
			u, err := url.Parse(origin)
			if err != nil || u.Host == "" || origin != u.Scheme+"://"+u.Host || strings.Contains(origin, "*") {
				return doc.at(strconv.Itoa(i)).errorf(`must be a scheme and a host with no path or wildcard, such as https://app.example, or "*" for all`)
			}
			origin = strings.TrimSuffix(origin, map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
		}
		c.CORSOrigins = append(c.CORSOrigins, origin)
	}
	return nil
}
