package githubtest

import (
	"net/url"
	"os"
	"strings"
	"testing"
)

func TestTheDescriptionRefusesAWrongExchange(t *testing.T) {
	if os.Getenv(descriptionVariable) == "" {
		t.Skip(descriptionVariable + " is not set")
	}
	d, err := readDescription()
	if err != nil {
		t.Fatal(err)
	}
	for want, e := range map[string]exchange{
		"no status 418":              {status: 418},
		"no parameter colour":        {status: 200, query: url.Values{"colour": {"red"}}},
		"no field response.head.id":  {status: 200, response: []byte(`{"head": {"id": "a"}}`)},
		"response.number cannot be":  {status: 200, response: []byte(`{"number": "7"}`)},
		"response.state cannot be":   {status: 200, response: []byte(`{"state": "merged"}`)},
		"response.html_url cannot b": {status: 200, response: []byte(`{"html_url": null}`)},
	} {
		e.method, e.path = "GET", repoPath+"/pulls/{pull_number}"
		if got := d.check(e); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("got %q, want one problem with %q", got, want)
		}
	}
}
