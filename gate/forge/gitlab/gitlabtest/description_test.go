package gitlabtest

import (
	"cmp"
	"net/url"
	"os"
	"strings"
	"testing"
)

func TestTheDescriptionRefusesAWrongExchange(t *testing.T) {
	if os.Getenv(clientVariable) == "" {
		t.Skip(clientVariable + " is not set")
	}
	d, err := readDescription()
	if err != nil {
		t.Fatal(err)
	}
	for want, e := range map[string]exchange{
		"no such call":                   {method: "PATCH"},
		"no parameter colour":            {query: url.Values{"colour": {"red"}}},
		"no field request.body":          {method: "PUT", request: []byte(`{"body": "a"}`)},
		"no field response.author.login": {response: []byte(`{"author": {"login": null}}`)},
		"response.iid cannot be":         {response: []byte(`{"iid": "7"}`)},
		"response.labels[] cannot be":    {response: []byte(`{"labels": [{"name": "a"}]}`)},
	} {
		e.method, e.path = cmp.Or(e.method, "GET"), project+"/merge_requests/{pull}"
		if got := d.check(e); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("got %q, want one problem with %q", got, want)
		}
	}
}
