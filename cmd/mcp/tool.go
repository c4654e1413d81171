package mcp

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wavedeck/wavedeck/cmd/api"
)

// defaultTimeout ends a wait before a client gives up on it. Claude Code moves a call to the background at 120 s.
const defaultTimeout = 100 * time.Second

// paramsOf returns the arguments of a verb's tool. They point into the request, and to the repository's path.
func (s *server) paramsOf(verb *api.Verb, request api.Request, repo *string) []api.Param {
	params := slices.DeleteFunc(request.Params(), func(p api.Param) bool { return p.NeedsTerminal })
	if at := slices.IndexFunc(params, func(p api.Param) bool { return p.Place == api.AfterDash }); at >= 0 {
		// The words after "--" and the flag --command are one thing, and a list can be given whole.
		params = slices.DeleteFunc(params, func(p api.Param) bool { return p.Name == "command" })
		params[at].Name = "command"
	}
	for _, p := range params {
		if timeout, isDuration := p.Value.(*time.Duration); isDuration && verb.Waits && p.Name == "timeout" {
			*timeout = defaultTimeout
		}
	}
	return append(params, api.Param{Name: "repo", Value: repo, Help: "the repository's path, if it is not the server's own"})
}

func (s *server) toolOf(verb *api.Verb) *sdk.Tool {
	input := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	for _, p := range s.paramsOf(verb, verb.New(), new(string)) {
		if !s.takes(p.Name) {
			continue
		}
		input.Properties[p.Name] = schemaOf(p)
		if p.Required {
			input.Required = append(input.Required, p.Name)
		}
	}
	return &sdk.Tool{
		Name:        strings.ReplaceAll(verb.Name, " ", "_"),
		Description: strings.ReplaceAll(cmp.Or(verb.Help, verb.Summary), "\n", " "),
		InputSchema: input,
		Annotations: &sdk.ToolAnnotations{
			ReadOnlyHint: verb.Effect == api.ReadsOnly, DestructiveHint: new(verb.Effect == api.Destroys),
		},
	}
}

func schemaOf(p api.Param) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string", Description: strings.ReplaceAll(p.Help, "`", "")}
	switch value := p.Value.(type) {
	case *bool, *api.NamesSwitch:
		schema.Type = "boolean"
	case *int:
		schema.Type = "integer"
	case *[]string:
		schema.Type, schema.Items = "array", &jsonschema.Schema{Type: "string"}
	case *time.Duration:
		schema.Description += "; with a unit, such as 90s or 5m (default " + value.String() + ")"
	}
	for _, choice := range p.Choices {
		schema.Enum = append(schema.Enum, choice)
	}
	return schema
}
