// Package skills holds what wavedeck teaches agents: the text of each role, and
// Agent Skills for coordinators. Its installer never overwrites an edited file.
package skills

import (
	"embed"
	"strings"
)

//go:embed roles/*.md
var roles embed.FS

// Role returns the built-in text of a role, or "" if there is no such role.
func Role(name string) string {
	b, _ := roles.ReadFile("roles/" + name + ".md")
	return strings.TrimSpace(string(b))
}
