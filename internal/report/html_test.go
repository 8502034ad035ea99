package report

import (
	"errors"
	"testing"
)

func TestPageInChromium(t *testing.T) {
	b := startBrowser(t)

	t.Run("evidence", func(t *testing.T) {
		b.open(t, sample())
		b.want(texts("h1"), Headline(sample()))
		b.want(texts("h2"), "Violations,Findings 3,Warnings,Scans,Audit,Waivers,Read,Not checked")
		b.want(texts(".finding[open] .title"), "Shell injection in ping")
		b.want(texts(".ladder .reached"), "Candidate,Reproducer generated,Reproduced,Exploit confirmed")
		b.want(texts(".ladder .skipped"), "Statically corroborated")
		b.want(texts(".source .marked"), "\treturn run('ping ' + host, shell=True)")
		b.want(texts(".attempt .badge"), "fired,fired,fired,not-fired")
		b.click(".refuted > summary")
		b.want(texts(".refuted h3"), "What to do,Finding,Source,Base beside head,On the base,On the head")
		wantText(t, b.eval(texts(".differs td")), "exploit-confirmed,not-reproduced,3 of 10 hit,0 of 30 hit")
	})

	t.Run("filters", func(t *testing.T) {
		b.open(t, sample())
		b.click("[value=critical]")
		b.want(texts(".finding > summary .badge"), "VERIFIED,REFUTED")
		b.click("[value=REFUTED]")
		b.want(texts(".title, #count"), "1 of 3,Shell injection in trace")
		b.click(".violation a")
		b.want(texts("#count, .finding[open] .title"), "3,Shell injection in ping")
	})

	t.Run("folds", func(t *testing.T) {
		b.open(t, searched())
		b.want(texts("#lead, #count, #folds button"), "5 of 13,This change adds or touches 3 findings,8 older, left alone by this change")
		wantText(t, b.eval(texts(".finding[open] .copyable pre")), "curl -d", "cp proofgate-out/found")
		b.click("#folds button")
		b.want(texts("#count"), "13")
		b.click("#folds button")
		b.press("/scan-11")
		b.want(texts("#count"), "1 of 13")
	})

	t.Run("keyboard", func(t *testing.T) {
		b.open(t, sample())
		b.press("jjjk\r")
		b.want(texts(".finding[open] .title"), "Shell injection in ping,Shell injection in trace")
		b.press("/cache.py")
		b.want(texts(".title"), "Use of weak MD5 hash for security")
		b.press("k")
		b.want(texts("#list"), "No finding matches these filters.")
	})

	t.Run("light and dark", func(t *testing.T) {
		const background, light, dark = "getComputedStyle(document.body).backgroundColor", "rgb(245, 246, 248)", "rgb(15, 18, 23)"
		b.open(t, sample())
		b.want(background, light)
		b.call("Emulation.setEmulatedMedia", object{"features": []object{{"name": "prefers-color-scheme", "value": "dark"}}})
		b.want(background, dark)
		b.click("#theme")
		b.want(background, light)
	})

	t.Run("hostile text", func(t *testing.T) {
		b.open(t, poisoned(hostile))
		b.click("details:not([open]) > summary")
		b.want(texts(".finding .body")+".length", "3")
		b.want("document.querySelectorAll('img, a:not([href^=\"#id=\"])').length + ' ' + document.scripts.length", "0 2")
		b.want("document.title", Headline(sample())+" · Proofgate")
		b.want("document.documentElement.scrollWidth <= innerWidth", "true")
		wantText(t, b.eval(texts(".title")), `</script><img src=x onerror="document.title='owned'">`, `\u202eevil`, `\u001b[31m`)
	})

	t.Run("a run that failed", func(t *testing.T) {
		b.open(t, Failed(errors.New("no <b>sandbox</b>")))
		b.want(texts("h1, #problems pre"), "Gate could not run,no <b>sandbox</b>")
	})

	t.Run("5,000 findings", func(t *testing.T) {
		b.open(t, crowd(5000))
		t.Log("loaded in ms:", b.eval("performance.getEntriesByType('navigation')[0].duration"))
		b.want(texts(".finding")+".length", "500")
		b.click("#more")
		b.want(texts("#more"), "Show more (4000 left)")
		b.press("/00001386")
		b.want(texts("#count"), "1 of 5000")
	})
}
