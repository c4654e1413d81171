//go:build tools

package githubtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/constant"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A source is the client's package, with its types.
type source struct {
	fset  *token.FileSet
	files []*ast.File
	info  types.Info
}

// It reads the client's source, so it covers each call, whether or not another test makes it.
func TestToolsTheClientUsesOnlyWhatGitHubDescribes(t *testing.T) {
	if os.Getenv(descriptionVariable) == "" {
		t.Fatal(descriptionVariable + " is not set; see .ci/common.sh")
	}
	d, err := readDescription()
	if err != nil {
		t.Fatal(err)
	}
	s, checked := loadClient(t), 0
	for _, file := range s.files {
		name := filepath.Base(s.fset.Position(file.Pos()).Filename)
		if name == "gh.go" || name == "read.go" { // they make the calls that the others ask for
			continue
		}
		for n := range ast.Preorder(file) {
			call, isCall := n.(*ast.CallExpr)
			if !isCall {
				continue
			}
			problems, isChecked := s.check(t, d, call)
			for _, problem := range problems {
				t.Errorf("%s: %s", s.fset.Position(call.Pos()), problem)
			}
			if isChecked {
				checked++
			}
		}
	}
	if t.Logf("%d calls were checked", checked); checked == 0 {
		t.Error("the client's calls were not found")
	}
}

func loadClient(t *testing.T) *source {
	listed, err := exec.Command("go", "list", "-export", "-deps", "-f", "{{.ImportPath}}={{.Export}}", "..").Output()
	if err != nil {
		t.Fatal(err)
	}
	lookUp := func(path string) (io.ReadCloser, error) {
		_, rest, _ := strings.Cut("\n"+string(listed), "\n"+path+"=")
		file, _, _ := strings.Cut(rest, "\n")
		return os.Open(file)
	}
	s := &source{fset: token.NewFileSet(), info: types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Instances: map[*ast.Ident]types.Instance{},
		Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
	}}
	names, _ := filepath.Glob("../*.go")
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		file, err := parser.ParseFile(s.fset, name, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		s.files = append(s.files, file)
	}
	config := types.Config{Importer: importer.ForCompiler(s.fset, "gc", lookUp)}
	if _, err := config.Check("github", s.fset, s.files, &s.info); err != nil {
		t.Fatal(err)
	}
	return s
}

func callee(e ast.Expr) *ast.Ident {
	switch e := e.(type) {
	case *ast.IndexExpr:
		return callee(e.X)
	case *ast.IndexListExpr:
		return callee(e.X)
	case *ast.SelectorExpr:
		return e.Sel
	case *ast.Ident:
		return e
	}
	return &ast.Ident{}
}

// check reports false for a call that does not ask GitHub.
func (s *source) check(t *testing.T, d *description, call *ast.CallExpr) (problems []string, isChecked bool) {
	name, args := callee(call.Fun), call.Args
	typeArgs := s.info.Instances[name].TypeArgs
	switch {
	case name.Name == "request":
		return d.checkCall(s.text(args[1]), s.text(args[2]), nil, nil), true
	case name.Name == "download" && s.text(args[1]) != "*": // the whole address of an upload is no part of the API
		return d.checkCall("GET", s.text(args[1]), nil, nil), true
	case typeArgs == nil:
		return nil, false
	}
	switch doc := typeArgs.At(0); name.Name {
	case "get", "read":
		return d.checkCall("GET", s.text(args[2]), nil, doc), true
	case "list":
		return d.checkCall("GET", s.text(args[2])+"?per_page&page"+s.text(args[3]), nil, types.NewSlice(doc)), true
	case "pages":
		return d.checkCall("GET", s.text(args[2])+"?per_page&page"+s.text(args[3]), nil, doc), true
	case "send":
		return d.checkCall(s.text(args[2]), s.text(args[3]), typeArgs.At(1), doc), true
	case "query":
		return d.checkQuery(t, s.text(args[2]), typeArgs.At(1), doc), true
	}
	return nil, false
}

// text spells out an expression, with a star for each part that is not constant.
func (s *source) text(e ast.Expr) string {
	known := s.info.Types[e]
	if known.IsNil() {
		return ""
	} else if known.Value != nil && known.Value.Kind() == constant.String {
		return constant.StringVal(known.Value)
	}
	switch e := e.(type) {
	case *ast.BinaryExpr:
		return s.text(e.X) + s.text(e.Y)
	case *ast.CallExpr:
		if callee(e.Fun).Name == "Sprintf" {
			return regexp.MustCompile(`%\w`).ReplaceAllString(s.text(e.Args[0]), "*")
		}
	case *ast.CompositeLit: // url.Values
		query := ""
		for _, element := range e.Elts {
			pair := element.(*ast.KeyValueExpr)
			query += "&" + s.text(pair.Key) + "=" + s.text(pair.Value.(*ast.CompositeLit).Elts[0])
		}
		return query
	case *ast.Ident:
		for _, file := range s.files {
			for n := range ast.Preorder(file) {
				if set, ok := n.(*ast.AssignStmt); ok && len(set.Lhs) == 1 && s.info.Defs[callee(set.Lhs[0])] == s.info.Uses[e] {
					return s.text(set.Rhs[0])
				}
			}
		}
	}
	return "*"
}

// findPath returns the described path that fits, with the fewest parameters.
func (d *description) findPath(method, address string) (found string) {
	if address == "" || address[0] == '/' {
		address = "repos/*/*" + address
	}
	fits := func(part, described string) bool { return part == described || strings.HasPrefix(described, "{") }
	for described, operations := range d.Paths {
		_, hasMethod := operations[method]
		isBetter := found == "" || strings.Count(described, "{") < strings.Count(found, "{")
		if hasMethod && isBetter && slices.EqualFunc(strings.Split(address, "/"), strings.Split(described[1:], "/"), fits) {
			found = described
		}
	}
	return found
}

func (d *description) checkCall(method, address string, sent, received types.Type) (problems []string) {
	method = strings.ToLower(method)
	address, query, _ := strings.Cut(address, "?")
	operation, isKnown := d.Paths[d.findPath(method, address)][method]
	if !isKnown {
		return []string{"there is no " + method + " " + address}
	}
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		name, value, _ := strings.Cut(pair, "=")
		if !slices.ContainsFunc(operation.Parameters, func(p *node) bool {
			choices := d.resolve(d.resolve(p).Schema).Enum
			return d.resolve(p).Name == name && (value == "*" || len(choices) == 0 || slices.Contains(choices, any(value)))
		}) {
			problems = append(problems, "there is no parameter "+pair)
		}
	}
	checkBody := func(at string, body *node, doc types.Type) {
		switch {
		case doc == nil:
		case body == nil || d.resolve(body).Content["application/json"] == nil:
			problems = append(problems, "there is no JSON "+at)
		default:
			problems = append(problems, d.checkType(at, []*node{d.resolve(body).Content["application/json"].Schema}, doc)...)
		}
	}
	checkBody("request", operation.RequestBody, sent)
	checkBody("response", cmp.Or(operation.Responses["200"], operation.Responses["201"]), received)
	return problems
}

// variants lists the plain schemas of which these are made.
func (d *description) variants(schemas []*node) (plain []*node) {
	for _, schema := range schemas {
		schema = d.resolve(schema)
		plain = append(append(plain, schema), d.variants(slices.Concat(schema.AllOf, schema.AnyOf, schema.OneOf))...)
	}
	return plain
}

// checkType lists what a Go type reads or writes, and none of the schemas has.
func (d *description) checkType(at string, schemas []*node, doc types.Type) (problems []string) {
	if len(schemas) == 0 {
		return []string{"there is no field " + at}
	}
	schemas = d.variants(schemas)
	inner := func(of func(*node) []*node) (found []*node) {
		for _, schema := range schemas {
			found = append(found, of(schema)...)
		}
		return slices.DeleteFunc(found, func(n *node) bool { return n == nil })
	}
	want := "string"
	switch underlying := doc.Underlying().(type) {
	case *types.Pointer:
		return d.checkType(at, schemas, underlying.Elem())
	case *types.Slice:
		return d.checkType(at+"[]", inner(func(n *node) []*node { return []*node{n.Items} }), underlying.Elem())
	case *types.Struct:
		if doc.String() == "time.Time" {
			break
		}
		for i := range underlying.NumFields() {
			field := underlying.Field(i)
			name, _, _ := strings.Cut(reflect.StructTag(underlying.Tag(i)).Get("json"), ",")
			if field.Embedded() {
				problems = append(problems, d.checkType(at, schemas, field.Type())...)
				continue
			}
			name = cmp.Or(name, field.Name())
			problems = append(problems, d.checkType(at+"."+name, inner(func(n *node) (found []*node) {
				for key, property := range n.Properties {
					if key == name || strings.EqualFold(key, name) && !strings.HasPrefix(at, "request") { // as package json reads
						found = append(found, property)
					}
				}
				return found
			}), field.Type())...)
		}
		return problems
	case *types.Basic:
		if underlying.Info()&types.IsInteger != 0 {
			want = "integer"
		} else if underlying.Info()&types.IsBoolean != 0 {
			want = "boolean"
		}
	default:
		return []string{at + " has a type that names no fields"}
	}
	if !slices.ContainsFunc(schemas, func(n *node) bool { return n.Type == want }) {
		return []string{at + " is no " + want}
	}
	return nil
}

// describeQuery validates a query against GitHub's schema, and prints its variables and its answer as OpenAPI would.
const describeQuery = `
import { schema as published } from "@octokit/graphql-schema";
import * as g from "graphql";
const schema = g.buildClientSchema(published.json), query = g.parse(process.argv[1]), [operation] = query.definitions;
const errors = g.validate(schema, query);
if (errors.length) throw errors.join("; ");
const object = (entries) => ({ type: "object", properties: Object.fromEntries(entries) });
const fields = (type, set) => set.selections.flatMap((s) => s.kind == "InlineFragment"
	? fields(schema.getType(s.typeCondition.name.value), s.selectionSet)
	: [[(s.alias ?? s.name).value, describe((type.getFields?.()[s.name.value] ?? g.TypeNameMetaFieldDef).type, s.selectionSet)]]);
function describe(type, set) {
	type = g.getNullableType(type);
	if (g.isListType(type)) return { type: "array", items: describe(type.ofType, set) };
	return set ? object(fields(type, set)) : { type: { Int: "integer", Boolean: "boolean" }[type.name] ?? "string" };
}
const variables = operation.variableDefinitions.map((v) => [v.variable.name.value, describe(g.typeFromAST(schema, v.type))]);
console.log(JSON.stringify([object(variables), describe(schema.getRootType(operation.operation), operation.selectionSet)]));
`

func (d *description) checkQuery(t *testing.T, query string, sent, received types.Type) []string {
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "node", "--input-type=module", "--eval", describeQuery, query)
	cmd.Dir, cmd.Stderr = os.Getenv(descriptionVariable), &stderr
	out, err := cmd.Output()
	var schemas []*node
	if err = cmp.Or(err, json.Unmarshal(out, &schemas)); err != nil {
		return []string{fmt.Sprint(err, ": ", stderr.String())}
	}
	return slices.Concat(d.checkType("request", schemas[:1], sent), d.checkType("response", schemas[1:], received))
}

func TestToolsAWrongCallIsFound(t *testing.T) {
	d, err := readDescription()
	if err != nil {
		t.Fatal(err)
	}
	doc := func(source string) types.Type {
		found, err := types.Eval(token.NewFileSet(), nil, token.NoPos, source)
		if err != nil {
			t.Fatal(err)
		}
		return found.Type
	}
	for want, got := range map[string][]string{
		"no get /pull/*":             d.checkCall("GET", "/pull/*", nil, nil),
		"no parameter state=merged":  d.checkCall("GET", "/pulls?state=merged", nil, nil),
		"no field response.Head.ID":  d.checkCall("GET", "/pulls/*", nil, doc("struct{ Head struct{ ID int } }")),
		"response.Number is no":      d.checkCall("GET", "/pulls/*", nil, doc("struct{ Number string }")),
		"no field request.Title":     d.checkCall("PATCH", "/pulls/*", doc("struct{ Title string }"), nil),
		`query field "colour"`:       d.checkQuery(t, "query Q { viewer { colour } }", doc("struct{}"), doc("struct{}")),
		"no field response.Viewer.X": d.checkQuery(t, "query Q { viewer { login } }", doc("struct{}"), doc("struct{ Viewer struct{ X int } }")),
	} {
		if len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("got %q, want one problem with %q", got, want)
		}
	}
}
