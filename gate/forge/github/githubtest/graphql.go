package githubtest

import (
	"encoding/json"
	"net/http"
	"strings"
)

const graphQLPath = "/graphql"

// queries has a handler for each GraphQL query, by the query's name. It gets the variables, and returns the data.
type queries map[string]func(variables object) object

func (s *Server) answerQuery(c call) (int, any) {
	var request struct {
		Query     string
		Variables object
	}
	if err := json.Unmarshal(c.body, &request); err != nil {
		return http.StatusBadRequest, object{"message": "Problems parsing JSON"}
	}
	for name, handle := range s.queries() {
		if strings.HasPrefix(request.Query, "query "+name+"(") {
			return http.StatusOK, object{"data": handle(request.Variables)}
		}
	}
	return http.StatusOK, object{"errors": []object{{"message": "the fake does not know this query"}}}
}

func (s *Server) queries() queries {
	return queries{"Threads": s.threads, "LastEdit": s.lastEdit}
}
