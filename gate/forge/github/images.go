package github

import (
	"context"
	"net/url"
	"path"
	"regexp"
	"strings"
)

// isUpload reports whether an address is where this GitHub keeps the files that people drop into comments. gh may send
// the user's token with the request, so no other address is asked.
func (c *Client) isUpload(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "https" || u.User != nil || u.RawPath != "" || path.Clean(u.Path) != u.Path {
		return false
	}
	switch host := strings.ToLower(u.Host); host {
	case "user-images.githubusercontent.com", "private-user-images.githubusercontent.com":
		return c.Host == "github.com"
	case strings.ToLower(c.Host), "media." + strings.ToLower(c.Host):
		uploads := `^(?i:/user-attachments/assets|(/storage)?/user/\d+/files|/` + regexp.QuoteMeta(c.FullName()) + `/assets/\d+)/[\w.-]+$`
		return regexp.MustCompile(uploads).MatchString(u.Path)
	}
	return false
}

func (c *Client) Upload(ctx context.Context, address string) ([]byte, error) {
	if !c.isUpload(address) {
		return nil, nil
	}
	return c.download(ctx, address)
}
