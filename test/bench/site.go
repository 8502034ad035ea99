package main

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
)

// siteSettings are those of django-admin startproject that bear on a start.
const siteSettings = `SECRET_KEY, DEBUG, ROOT_URLCONF, STATIC_URL = "bench", True, "shop.urls", "static/"
INSTALLED_APPS = ["django.contrib." + app for app in "admin auth contenttypes sessions messages staticfiles".split()]
MIDDLEWARE = ["django." + name + "Middleware" for name in """middleware.security.Security contrib.sessions.middleware.Session
    middleware.common.Common middleware.csrf.CsrfView contrib.auth.middleware.Authentication contrib.messages.middleware.Message
    middleware.clickjacking.XFrameOptions""".split()]
TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True, "OPTIONS": {"context_processors": [
    "django.template.context_processors.request", "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages"]}}]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "db.sqlite3"}}
`

// requestProofs has the baseline do what the gate does: migrate, and for each proof start the application four times
// as it is and once with its views emptied, which ends the start early. With no sandbox, Python keeps its bytecode.
func (b *bench) requestProofs() (work, baseline job) {
	files := map[string]string{
		"manage.py": "import os, sys\nfrom django.core.management import execute_from_command_line\n" +
			"os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'shop.settings')\nexecute_from_command_line(sys.argv)\n",
		"shop/__init__.py": "", "shop/settings.py": siteSettings, "shop/urls.py": "from shop.views import urlpatterns\n",
	}
	views := "import subprocess\nfrom django.http import HttpResponse\nfrom django.urls import path\nurlpatterns = []\n"
	for i := range 20 {
		files[fmt.Sprintf(".proofgate/proofs/f%d.yml", i)] = fmt.Sprintf(`finding: {id: f%d, severity: high, classes: [CWE-78], file: shop/views.py, line: %d}
requests: [{method: GET, path: /route%[1]d, query: {host: "{{INPUT}}"}}]
attacks: ["x; touch {{CANARY}}"]
oracle: {type: command_execution}
`, i, strings.Count(views, "\n")+3)
		views += fmt.Sprintf(djangoRoute, i, `"echo " + host, shell=True`)
	}
	emptied, manage := b.write(files, map[string]string{"shop/views.py": ""}), []string{pythonWith("django"), "manage.py"}
	files["shop/views.py"] = views
	whole := b.write(files)
	return b.djangoGate(files, "20 verified"), job{do: func() {
		job{dir: whole, argv: []string{"sh", "-c", `rm -f db.sqlite3; "$@" migrate --noinput`, "sh", manage[0], manage[1]}}.run("")
		var cores sync.WaitGroup
		var started atomic.Int32
		for range runtime.NumCPU() {
			cores.Go(func() {
				for n := started.Add(1); n <= 100; n = started.Add(1) {
					if n%5 == 0 {
						job{dir: emptied, argv: append(manage[:2:2], "runserver", "--noreload"), exitCode: 1, says: "ImportError"}.run("")
					} else {
						serve(whole, manage[:2:2], 1, 1)
					}
				}
			})
		}
		cores.Wait()
	}}
}
