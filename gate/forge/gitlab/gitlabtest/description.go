package gitlabtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	gotoken "go/token"
	"go/types"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// An exchange is a request that the fake has carried out, and its answer.
type exchange struct {
	method, path      string
	query             url.Values
	request, response []byte
}

// A description is what the source of GitLab's Go client says of the REST API.
type description struct {
	types      map[string]ast.Expr
	operations map[string][]operation // by "METHOD path", with * for each variable
}

// An operation has the types of a call's options and of its result.
type operation struct{ options, result ast.Expr }

const clientVariable = "GITLAB_CLIENT"

var readDescription = sync.OnceValues(func() (*description, error) {
	names, err := filepath.Glob(filepath.Join(os.Getenv(clientVariable), "*.go"))
	d, paths := &description{map[string]ast.Expr{}, map[string][]operation{}}, map[string]string{}
	byRoute := map[[2]string][]operation{}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		file, err := parser.ParseFile(gotoken.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.TypeSpec:
				d.types[node.Name.Name] = node.Type
			case *ast.ValueSpec: // routeName = route("projects/%s/issues/%d")
				if len(node.Values) == 1 {
					paths[node.Names[0].Name] = strings.Trim(firstArgument(node.Values[0], "route"), `"`)
				}
			case *ast.FuncDecl:
				method, route, op := operationOf(node)
				byRoute[[2]string{method, route}] = append(byRoute[[2]string{method, route}], op)
			}
		}
	}
	for key, ops := range byRoute {
		// The path of an upload is written for groups and projects at once.
		path := strings.Replace(regexp.MustCompile(`%\w`).ReplaceAllString(paths[key[1]], "*"), "*/*/uploads", "projects/*/uploads", 1)
		d.operations[key[0]+" /"+path] = append(d.operations[key[0]+" /"+path], ops...)
	}
	return d, err
})

// firstArgument returns the source of a function's first argument, if the node is a call of it.
func firstArgument(node ast.Node, function string) string {
	if call, isCall := node.(*ast.CallExpr); isCall && types.ExprString(call.Fun) == function && len(call.Args) > 0 {
		return types.ExprString(call.Args[0])
	}
	return ""
}

// operationOf reads a function that calls do[Result](client, withMethod(METHOD), withPath(ROUTE, ...), ...).
func operationOf(f *ast.FuncDecl) (method, route string, op operation) {
	for _, parameter := range f.Type.Params.List {
		if strings.HasSuffix(types.ExprString(parameter.Type), "Options") {
			op.options = parameter.Type
		}
	}
	for node := range ast.Preorder(f) {
		method, route = cmp.Or(method, firstArgument(node, "withMethod")), cmp.Or(route, firstArgument(node, "withPath"))
		if generic, isGeneric := node.(*ast.IndexExpr); isGeneric && types.ExprString(generic.X) == "do" {
			op.result = generic.Index
		}
	}
	return strings.ToUpper(cmp.Or(strings.TrimPrefix(method, "http.Method"), "Get")), route, op
}

func checkExchanges(t testing.TB, exchanges []exchange) {
	if os.Getenv(clientVariable) == "" {
		return
	}
	d, err := readDescription()
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range exchanges {
		if problems := d.check(e); len(problems) > 0 && e.path != "/graphql" {
			t.Fatalf("%s %s differs from GitLab's client: %s", e.method, e.path, strings.Join(problems, "; "))
		}
	}
}

// check lists what an exchange has and the client does not. The fake may leave fields out, and any list may have pages.
func (d *description) check(e exchange) []string {
	problems := []string{"there is no such call"}
	for _, op := range d.operations[e.method+" "+regexp.MustCompile(`\{\w+\}`).ReplaceAllString(e.path, "*")] {
		var request, response any
		_, _ = json.Unmarshal(e.request, &request), json.Unmarshal(e.response, &response) // neither need be JSON
		if fields, isObject := request.(object); isObject && len(fields) == 0 {
			request = nil
		}
		problems = slices.Concat(d.checkValue("request", op.options, request), d.checkValue("response", op.result, response))
		for name := range e.query {
			if name != "page" && name != "per_page" && d.field(op.options, "url", name) == nil {
				problems = append(problems, "there is no parameter "+name)
			}
		}
		if len(problems) == 0 {
			break
		}
	}
	return problems
}

// underlying follows pointers, and the names of the client's own types.
func (d *description) underlying(t ast.Expr) ast.Expr {
	if pointer, isPointer := t.(*ast.StarExpr); isPointer {
		return d.underlying(pointer.X)
	} else if name, isName := t.(*ast.Ident); isName && d.types[name.Name] != nil {
		return d.underlying(d.types[name.Name])
	}
	return t
}

// field returns the type of the field whose tag has this name, or nil.
func (d *description) field(t ast.Expr, tag, name string) ast.Expr {
	structure, isStruct := d.underlying(t).(*ast.StructType)
	if !isStruct {
		return nil
	}
	for _, f := range structure.Fields.List {
		if f.Tag != nil && regexp.MustCompile(tag+`:"`+regexp.QuoteMeta(name)+`[",]`).MatchString(f.Tag.Value) {
			return f.Type
		} else if len(f.Names) == 0 && d.field(f.Type, tag, name) != nil {
			return d.field(f.Type, tag, name)
		}
	}
	return nil
}

func (d *description) checkValue(at string, t ast.Expr, value any) (problems []string) {
	if t == nil && (value != nil || strings.Contains(at, ".")) {
		return []string{"there is no field " + at}
	} else if value == nil {
		return nil
	}
	t = d.underlying(t)
	kind, fits := types.ExprString(t), false
	switch value := value.(type) {
	case object:
		_, fits = t.(*ast.StructType)
		for name, field := range value {
			problems = append(problems, d.checkValue(at+"."+name, d.field(t, "json", name), field)...)
		}
	case []any:
		if list, isList := t.(*ast.ArrayType); isList {
			fits = true
			for _, one := range value {
				problems = append(problems, d.checkValue(at+"[]", list.Elt, one)...)
			}
		}
	case string:
		fits = kind == "string" || kind == "time.Time"
	case float64:
		fits = strings.HasPrefix(kind, "int")
	case bool:
		fits = kind == "bool"
	}
	if !fits {
		return []string{fmt.Sprintf("%s cannot be %v", at, value)}
	}
	return problems
}
