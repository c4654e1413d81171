package giteatest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// RunJob acts as a runner of Gitea Actions. It waits for the next job that runs on "test", runs nothing, and reports a log and a result.
func (r *Repo) RunJob(passes bool, log string) {
	const service = "/api/actions/runner.v1.RunnerService/"
	var registered struct{ Runner struct{ UUID, Token string } }
	token := Must(r.As(Admin).CreateRepoActionRunnerRegistrationToken(Admin, r.Name))(r.t).Token
	r.post(service+"Register", fmt.Sprintf(`{"name": "runner", "token": %q, "labels": ["test"]}`, token), &registered)
	login := []string{"X-Runner-Uuid", registered.Runner.UUID, "X-Runner-Token", registered.Runner.Token}

	var fetched struct{ Task struct{ ID string } }
	Await(r.t, "a job", func() bool {
		r.post(service+"FetchTask", "{}", &fetched, login...)
		return fetched.Task.ID != ""
	})
	now, result := time.Now().UTC().Format(time.RFC3339), map[bool]string{true: "RESULT_SUCCESS", false: "RESULT_FAILURE"}[passes]
	var rows []string
	for line := range strings.SplitSeq(log, "\n") {
		rows = append(rows, fmt.Sprintf(`{"time": %q, "content": %s}`, now, must(json.Marshal(line))(r.t)))
	}
	r.post(service+"UpdateLog", fmt.Sprintf(`{"taskId": %q, "rows": [%s], "noMore": true}`, fetched.Task.ID, strings.Join(rows, ",")), nil, login...)
	r.post(service+"UpdateTask", fmt.Sprintf(`{"state": {"id": %q, "result": %q, "stoppedAt": %q}}`, fetched.Task.ID, result, now), nil, login...)
}

// post makes a call that the SDK lacks. The header is name, value, name, value...
func (r *Repo) post(path, body string, answer any, header ...string) {
	request := must(http.NewRequest(http.MethodPost, r.URL+path, strings.NewReader(body)))(r.t)
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response := must(http.DefaultClient.Do(request))(r.t)
	defer response.Body.Close()
	data := must(io.ReadAll(response.Body))(r.t)
	if response.StatusCode >= http.StatusBadRequest {
		r.t.Fatalf("%s: %s %s", path, response.Status, data)
	} else if answer != nil {
		check(r.t, json.Unmarshal(data, answer))
	}
}

// Workflow is a file for .gitea/workflows with one job, which runs for each pull request.
const Workflow = "name: ci\non: pull_request\njobs:\n  test:\n    runs-on: test\n    steps:\n      - run: make\n"
