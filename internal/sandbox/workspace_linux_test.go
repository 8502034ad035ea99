package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"proofgate/internal/testkit"
)

const listTree = `find . -mindepth 1 | LC_ALL=C sort | xargs`

func TestBackendMergesLayers(t *testing.T) {
	eachBackend(t, func(r rig) {
		repo := filepath.Join(r.TempDir(), `a b,c:d\é=f`)
		if r.backend.Info().Name == Container {
			if _, err := r.backend.Open(r.Context(), Spec{Workspace: &Tree{Path: repo}}); !strings.Contains(fmt.Sprint(err), "colon") {
				r.Errorf("a path that no engine can mount gave %v", err)
			}
			repo = strings.Replace(repo, "c:d", "cd", 1)
		}
		testkit.WriteFiles(r, repo, map[string]string{"kept": "1", "changed": "1", "gone/file": "", "private/gone": "", "private/kept": "", "redone/old": "", "was-file": ""})
		outside := r.dir(map[string]string{"decoy": ""})
		must(r, os.Chmod(repo+"/private", 0o750))
		must(r, os.Symlink(outside, repo+"/link"))
		top := &Layer{
			Removed: []string{"gone", "gone/file", "private/gone", "redone/", "never/there", "link/decoy", "kept/below"},
			Dir:     r.dir(map[string]string{"changed": "2", "redone/new": "", "was-file/now-dir": ""}),
		}
		box := r.open(Spec{Workspace: checkout(repo, top)})
		r.expect(box, sh(listTree+`; cat kept changed; stat -c ' %a %F' private; stat -c %F link`),
			"./changed ./kept ./link ./private ./private/kept ./redone ./redone/new ./was-file ./was-file/now-dir\n12 750 directory\nsymbolic link")
		if r.backend.Info().OwnPath {
			r.expect(box, sh("pwd -P"), repo)
		}
		r.expect(r.open(Spec{Workspace: checkout(repo, &Layer{Removed: []string{"."}})}), sh(listTree), "")
		if _, err := r.backend.Open(r.Context(), Spec{Workspace: checkout(repo, &Layer{Removed: []string{"../up"}})}); err == nil {
			r.Error("a removed path outside the workspace was accepted")
		}
	})
}

func TestBackendKeepsHiddenFilesHiddenWhereverTheCheckoutIs(t *testing.T) {
	eachBackend(t, func(r rig) {
		if !r.backend.Info().HostTools {
			return
		}
		outer := r.dir(map[string]string{"tool": "", "repo/app": "", "repo/.env": "decoy", "repo/venv/.env": "decoy", "repo/tmp/run/other": "decoy", "base/.env": "decoy"})
		repo, ignored := outer+"/repo", &Layer{Removed: []string{".env", "venv/.env"}}
		r = newRig(r.T, r.variant, repo+"/tmp/run")
		witness := repo + "/tmp/run/hooks"
		testkit.WriteFiles(r, witness, map[string]string{"hook": "hook"})
		search := sh(`grep -rsl decoy "$1" "$1/repo/.env" "$1/base/.env" "$1/repo/venv/.env" "$1/repo/tmp/run/other" .; ls "$1/tool" >/dev/null && cat "$2/hook"`, outer, witness)
		visible := []string{outer, repo, repo + "/venv", witness, outer + "/missing"}
		r.expect(r.open(Spec{Workspace: checkout(repo, ignored), Visible: visible, Hidden: []string{outer + "/base"}}), search, "hook")
		r.expect(r.open(Spec{Visible: []string{outer, witness}, Hidden: []string{repo, outer + "/base"}}), search, "hook")
		base := &Tree{Path: repo, Layers: []*Layer{{Dir: outer + "/base"}, ignored}}
		r.expect(r.open(Spec{Workspace: base, Visible: visible}), search, "hook")
	})
}

func TestBackendShowsHostDirectories(t *testing.T) {
	eachBackend(t, func(r rig) {
		if !r.backend.Info().HostTools {
			return
		}
		home := r.dir(map[string]string{"versions/3/bin/tool": "tool", "credentials": "decoy", "single": "single", "cache/old": ""})
		must(r, os.Chmod(home+"/versions/3/bin/tool", 0o600))
		must(r, os.Chmod(home+"/versions/3", 0o700))
		must(r, os.Chmod(home, 0o700))
		must(r, os.Symlink("versions/3", home+"/current"))
		box := r.open(Spec{Scratch: "s1", Visible: []string{home + "/current", home + "/single"}, Writable: []string{home + "/cache"}})
		r.expect(box, sh(`cd "$1"; cat current/bin/tool single; cat credentials 2>/dev/null; touch cache/new "$2/canary"`, home, r.backend.ScratchDir("s1")), "toolsingle")
		_, err := os.Stat(home + "/cache/new")
		must(r, err)
		r.expect(r.open(Spec{Visible: []string{home + "/current"}}), sh(`[ -r "$1" ] && cat "$1"`, home+"/current/bin/tool"), "tool")
		if state, err := box.Inspect(r.backend.ScratchDir("s1") + "/canary"); !state.Exists {
			r.Errorf("the canary is %+v, %v", state, err)
		}
	})
}

func TestBackendProtectsTheTarget(t *testing.T) {
	eachBackend(t, func(r rig) {
		if !r.backend.Info().OwnPath {
			return
		}
		repo, alias := r.dir(map[string]string{"app/lib/target": "1", "pkg/file": "2", "real": "3"}), r.TempDir()
		must(r, os.Symlink("real", repo+"/link"))
		tree := checkout(repo)
		tree.Aliases, tree.ReadOnly = []string{alias}, []string{"app/lib/target", "pkg", "link", "missing"}
		box := r.open(Spec{Workspace: tree})
		for _, change := range []string{
			"echo x >app/lib/target", "rm app/lib/target", "chmod 0 app/lib/target", "echo x >new && mv new app/lib/target",
			"ln app/lib/target hard && echo x >hard", "mv app/lib app/moved", "mv app moved", "touch pkg/new", "rm -r pkg",
			"ln -sf new link", "echo x >link", `echo x >"$2/app/lib/target"`, `mv "$2/app" "$2/away"`, `mv "$(dirname "$1")" "$TMPDIR/moved"`,
		} {
			r.expect(box, sh(`exec 2>/dev/null; ! (`+change+`) && cat "$1/app/lib/target" "$2/pkg/file" "$1/link"`, repo, alias), "123")
		}
		r.need("python3")
		r.expect(box, python(`open('fresh', 'w').write('moved'); os.rename('fresh', 'app/lib/beside'); print(open(sys.argv[1] + '/app/lib/beside').read())`, alias), "moved")
	})
}

func TestBackendAliasesMayNest(t *testing.T) {
	eachBackend(t, func(r rig) {
		if !r.backend.Info().OwnPath {
			return
		}
		outer := r.dir(map[string]string{"app": "outer", "nested/inner/app": "inner"})
		inner := outer + "/nested/inner"
		for _, tree := range []*Tree{
			{Path: outer, Aliases: []string{inner}, Layers: []*Layer{{Dir: inner}}},
			{Path: inner, Aliases: []string{outer}, Layers: []*Layer{{Dir: inner}}},
			{Path: outer, Aliases: []string{inner}, Layers: []*Layer{{Dir: outer}, {Removed: []string{"nested"}, Dir: inner}}},
		} {
			tree.ReadOnly = []string{"app"}
			r.expect(r.open(Spec{Workspace: tree}), sh(`for d in . "$@"; do cat "$d/app"; rm "$d/app" 2>/dev/null; done; true`, outer, inner), "innerinnerinner")
		}
	})
}

func TestBackendUsesACheckoutOfAnotherUser(t *testing.T) {
	eachBackend(t, func(r rig) {
		// Only root can give files away. For anyone else, the system's are another user's.
		repo := "/etc/alternatives"
		script := `f=$(ls | head -1); rm "$f" && echo x >"$f" && cat "$f"`
		if os.Geteuid() == 0 {
			repo = r.dir(map[string]string{"home/repo/dir/file": "x"}) + "/home/repo"
			testkit.Run(r, repo, "chown", "-R", "54321:54321", "..")
			testkit.Run(r, repo, "chmod", "-R", "go=", "..")
			script = `echo >>dir/file && touch dir/new && cat dir/file`
		}
		r.expect(r.open(Spec{Workspace: &Tree{Path: r.TempDir(), Layers: []*Layer{{Dir: repo}}}}), sh(script), "x")
	})
}

func TestBackendSnapshots(t *testing.T) {
	eachBackend(t, func(r rig) {
		repo := r.dir(map[string]string{"kept": "", "deleted": "", "dir/deleted": "", "dir/kept": "", "redone/old": "", "to-dir": "", "to-file/x": "", ".env": ""})
		outside := r.TempDir()
		tree := checkout(repo, &Layer{Removed: []string{".env"}})
		box := r.open(Spec{Workspace: tree})
		const describe = `find . -mindepth 1 ! -type p -printf '%p %y %m %T@ %l\n' | LC_ALL=C sort; cat built hard; tail -c4 sparse; stat -c %s sparse`
		r.expect(box, sh(`rm -r deleted dir/deleted redone to-dir to-file; mkdir redone to-dir; touch redone/new to-file
			echo built >built; chmod 751 built; touch -d 2001-02-03 built; ln built hard; ln -s "$1" out; mkfifo fifo
			truncate -s 100G sparse; echo end >>sparse; mkdir sealed; touch sealed/file; chmod 500 sealed`, outside), "")
		_, want := r.run(box, sh(describe))
		server := r.startReady(box, sh("echo ready; exec sleep 600"))
		layer, release, err := box.Snapshot(r.Context())
		must(r, err)
		if exit := r.wait(server); exit.Stopped != StopKilled {
			r.Errorf("the snapshot left a command with %+v", exit)
		}
		must(r, box.Close())
		next := r.open(Spec{Workspace: &Tree{Path: repo, Layers: append(tree.Layers, layer)}})
		r.expect(next, sh(describe), want)
		must(r, next.Close())
		// A service's client gets a build's layer alone, and must not get the repository with it.
		r.expect(r.open(Spec{Workspace: &Tree{Path: repo, Layers: []*Layer{layer}}}), sh("cat built; find . -name kept"), "built")
		if release(); isDir(layer.Dir) {
			r.Error("the released layer is still there")
		}
	})
}

func TestBackendLinksThrowawayDirectoriesIntoItsHome(t *testing.T) {
	for _, v := range variants(t.Name()) {
		t.Run(v.name, func(t *testing.T) {
			r := newRig(t, v, t.TempDir())
			home := r.dir(map[string]string{".m2/repository/jar": "jar", ".m2/settings.xml": "decoy"})
			t.Setenv("HOME", home)
			r.expect(r.open(Spec{Throwaway: []string{home + "/.m2/repository"}}), sh(`cd ~/.m2; touch repository/new; cat repository/jar; ls`), "jarrepository")
		})
	}
}
