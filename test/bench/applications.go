package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"proofgate/internal/report"
)

const (
	djangoHead = `import subprocess, sys
from django.conf import settings
from django.core.management import execute_from_command_line
from django.http import HttpResponse
from django.urls import path

settings.configure(ROOT_URLCONF=__name__, SECRET_KEY="bench", ALLOWED_HOSTS=["*"], INSTALLED_APPS=["django.contrib.contenttypes", "django.contrib.auth"])
urlpatterns = []
`
	// djangoRoute runs a command on its third line.
	djangoRoute = `def route%d(request):
    host = request.GET.get("host", "")
    output = subprocess.run(%s, capture_output=True).stdout
    return HttpResponse(output, content_type="text/plain")
urlpatterns.append(path("route%[1]d", route%[1]d))
`
	djangoTail = "if __name__ == \"__main__\":\n    execute_from_command_line(sys.argv)\n"
)

// djangoApp gives the files of an application whose first routes are vulnerable, and the line of each route's command.
func djangoApp(routes, vulnerable int) (files map[string]string, lines []int) {
	source := djangoHead
	for i := range routes {
		command := `["echo", host]`
		if i < vulnerable {
			command = `"echo " + host, shell=True`
		}
		lines = append(lines, strings.Count(source, "\n")+3)
		source += fmt.Sprintf(djangoRoute, i, command)
	}
	return map[string]string{
		"server.py":             source + djangoTail,
		".proofgate/policy.yml": `app: {run: ["{{PYTHON}}", server.py, runserver, --noreload, "8000"], port: 8000}`,
	}, lines
}

func (b *bench) djangoGate(files map[string]string, says string, args ...string) job {
	work := b.gate(b.commit(b.write(files)), 1, args...)
	work.argv = append([]string{"env", "PATH=" + filepath.Dir(pythonWith("django")) + ":" + os.Getenv("PATH")}, work.argv...)
	work.says = says
	return work
}

// search flags three routes in five, and a sixth of those are vulnerable.
func (b *bench) search(routes int) job {
	files, lines := djangoApp(routes, routes/10)
	var findings []string
	for i, line := range lines[:routes*3/5] {
		findings = append(findings, fmt.Sprintf(`{"id": "f%d", "title": "Command injection", "severity": "high", "classes": ["CWE-78"], "file": "server.py", "line": %d}`, i, line))
	}
	files["findings.json"] = `{"findings": [` + strings.Join(findings, ",\n") + `]}`
	return b.djangoGate(files, fmt.Sprint(routes/10, " verified"), "--search", "--findings", "findings.json")
}

// asManyRequests runs a search once, to learn how many it sends.
func (b *bench) asManyRequests(search job) job {
	search.run("")
	sent, python := must(report.Read(b.dir + "/out")).Apps[0], pythonWith("django")
	return job{do: func() { serve(search.dir, []string{python, "-B", "server.py"}, sent.Requests, 50) }}
}

// serve starts the application with no sandbox, sends it ordinary requests that go round its routes, and ends it.
func serve(dir string, manage []string, requests, routes int) {
	free := must(net.Listen("tcp", "127.0.0.1:0"))
	address := free.Addr().String()
	check(free.Close())
	server := exec.Command(manage[0], append(manage[1:], "runserver", "--noreload", address)...)
	server.Dir = dir
	check(server.Start())
	defer func() {
		check(server.Process.Kill())
		_ = server.Wait() // It was killed.
	}()
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	for sent, deadline := 0, time.Now().Add(time.Minute); sent < requests; {
		reply, err := client.Get(fmt.Sprintf("http://%s/route%d?host=x", address, sent%routes))
		if err != nil && sent == 0 && time.Now().Before(deadline) {
			time.Sleep(10 * time.Millisecond)
			continue
		}
		check(err)
		if body := must(io.ReadAll(reply.Body)); reply.Body.Close() != nil || string(body) != "x\n" {
			panic(fmt.Sprintf("the application answered %q", body))
		}
		sent++
	}
}
