package github_test

import (
	"context"
	"testing"

	"github.com/wavedeck/wavedeck/gate/forge/github"
)

func TestWhichDescriptionsCloseAnIssue(t *testing.T) {
	c := &github.Client{Repository: github.Repository{Host: "github.com", Owner: "o", Name: "r"}}
	for description, want := range map[string]bool{
		"This closes: O/R#12.": true, "resolved https://github.com/o/r/issues/12": true,
	} {
		if got := c.IsClosedBy("12", description); got != want {
			t.Errorf("%q: %t", description, got)
		}
	}
}

func TestOnlyTheForgesOwnUploadsAreFetched(t *testing.T) {
	c := &github.Client{Repository: github.Repository{Host: "forge.test", Owner: "o", Name: "r"}}
	c.GH = func(context.Context, []byte, ...string) ([]byte, error) {
		return []byte("HTTP/1.1 200 OK\r\n\r\nimage"), nil
	}
	for address, want := range map[string]bool{
		"https://forge.test/user-attachments/assets/ab-12":            true,
		"https://forge.test/o/r/assets/7/ab-12":                       true,
		"https://media.forge.test/user/7/files/ab-12":                 true,
		"http://forge.test/user-attachments/assets/ab-12":             false,
		"https://forge.test.other.test/user-attachments/assets/ab-12": false,
		"https://forge.test/user-attachments/assets/..":               false,
		"https://forge.test/o/private/raw/main/plan.png":              false,
		"https://forge.test/api/v3/user":                              false,
	} {
		if got, err := c.Upload(t.Context(), address); err != nil || (got != nil) != want {
			t.Errorf("%s: %q, %v", address, got, err)
		}
	}
}
