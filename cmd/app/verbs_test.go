package app_test

import (
	"testing"

	"github.com/wavedeck/wavedeck/cmd/api"
	"github.com/wavedeck/wavedeck/cmd/app"
)

func TestEachVerbHasARight(t *testing.T) {
	for _, verb := range api.Verbs {
		if !app.HasRight(app.Operation(verb.Name)) {
			t.Errorf("%s is missing from the table in rights.go", verb.Name)
		}
	}
}
