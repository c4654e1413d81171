package githubtest

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// An exchange is a request and the fake's answer. A failure that a test has asked for is not one.
type exchange struct {
	method, path string
	query        url.Values
	request      []byte
	status       int
	response     []byte
}

// A node is a schema, a parameter, a request body or a response in an OpenAPI 3.0 description.
type node struct {
	Ref                 string `json:"$ref"`
	Name, Type          string
	Nullable            bool
	Enum                []any
	Properties, Content map[string]*node
	Items, Schema       *node
	AllOf, AnyOf, OneOf []*node
}

type description struct {
	Paths map[string]map[string]struct {
		Parameters  []*node
		RequestBody *node
		Responses   map[string]*node
	}
	Components struct{ Schemas, Parameters, Responses map[string]*node }
}

const descriptionVariable = "GITHUB_DESCRIPTIONS"

var readDescription = sync.OnceValues(func() (*description, error) {
	data, err := os.ReadFile(filepath.Join(os.Getenv(descriptionVariable), "node_modules/@octokit/openapi/generated/api.github.com.json"))
	if err != nil {
		return nil, err
	}
	var d description
	return &d, json.Unmarshal(data, &d)
})

func checkExchanges(t testing.TB, exchanges []exchange) {
	if os.Getenv(descriptionVariable) == "" {
		return
	}
	d, err := readDescription()
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range exchanges {
		if e.path == graphQLPath {
			continue // its queries are checked where they are written
		}
		for _, problem := range d.check(e) {
			t.Errorf("%s %s differs from GitHub's description: %s", e.method, e.path, problem)
		}
	}
}

// check lists what an exchange has and the description does not. The fake may leave fields out.
func (d *description) check(e exchange) (problems []string) {
	operation := d.Paths[e.path][strings.ToLower(e.method)]
	for name := range e.query {
		if !slices.ContainsFunc(operation.Parameters, func(p *node) bool { return d.resolve(p).Name == name }) {
			problems = append(problems, "there is no parameter "+name)
		}
	}
	response := operation.Responses[strconv.Itoa(e.status)]
	if response == nil {
		return append(problems, fmt.Sprint("there is no status ", e.status))
	}
	return slices.Concat(problems,
		d.checkBody("request", operation.RequestBody, e.request), d.checkBody("response", response, e.response))
}

func (d *description) checkBody(at string, body *node, data []byte) []string {
	var value any
	if json.Unmarshal(data, &value) != nil || value == nil {
		return nil // there is no body
	}
	if body == nil || d.resolve(body).Content["application/json"] == nil {
		return []string{"there is no JSON " + at}
	}
	return d.checkValue(at, d.resolve(body).Content["application/json"].Schema, value)
}

func (d *description) resolve(n *node) *node {
	switch folder, name := path.Split(n.Ref); path.Base(folder) {
	case "schemas":
		return d.resolve(d.Components.Schemas[name])
	case "parameters":
		return d.Components.Parameters[name]
	case "responses":
		return d.Components.Responses[name]
	}
	return n
}

func (d *description) checkValue(at string, schema *node, value any) (problems []string) {
	if schema == nil {
		return []string{"there is no field " + at}
	}
	schema = d.resolve(schema)
	if value == nil && schema.Nullable {
		return nil
	}
	if choices := slices.Concat(schema.AllOf, schema.AnyOf, schema.OneOf); len(choices) > 0 {
		for _, choice := range choices {
			if problems = d.checkValue(at, choice, value); len(problems) == 0 {
				break
			}
		}
		return problems
	}
	var types []string
	switch value := value.(type) {
	case object:
		types = []string{"object"}
		for name, field := range value {
			problems = append(problems, d.checkValue(at+"."+name, schema.Properties[name], field)...)
		}
	case []any:
		types = []string{"array"}
		for _, one := range value {
			problems = append(problems, d.checkValue(at+"[]", schema.Items, one)...)
		}
	case string:
		if len(schema.Enum) == 0 || slices.Contains(schema.Enum, any(value)) {
			types = []string{"string"}
		}
	case float64:
		types = []string{"integer", "number"}
	case bool:
		types = []string{"boolean"}
	}
	if !slices.Contains(types, schema.Type) {
		problems = append(problems, fmt.Sprintf("%s cannot be %v", at, value))
	}
	return problems
}
