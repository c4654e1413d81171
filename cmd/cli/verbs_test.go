package cli

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/cmd/api"
)

func TestEachVerbHasARight(t *testing.T) {
	for _, verb := range api.Verbs {
		if verb.Right() == 0 {
			t.Errorf("%s is missing from the table in cmd/app/rights.go", verb.Name)
		}
	}
}

func TestEachVerbsDocumentHasTheStatus(t *testing.T) {
	for _, verb := range api.Verbs {
		verb.Document.SetStatus(errors.New("refused"))
		encoded, err := json.Marshal(verb.Document)
		if err != nil || !strings.HasPrefix(string(encoded), `{"exit_code":1,"error":"refused"`) {
			t.Errorf("%s: %s %v", verb.Name, encoded, err)
		}
	}
}

func TestEachVerbsDocumentHasATextForm(t *testing.T) {
	for _, verb := range api.Verbs {
		var out strings.Builder
		verb.Document.SetStatus(errors.New("refused"))
		printText(&out, verb.Document)
		if strings.Contains(out.String(), noTextForm) {
			t.Errorf("printText has no case for %T, the document of %s", verb.Document, verb.Name)
		}
	}
}
