package shell

import (
	"errors"
	"strings"
	"testing"
)

func parse(script string) ([]*Command, error) {
	read, err := Parse(script, Environment{Dir: "/repo", Variables: map[string]string{"HOME": "/home/me"}})
	return read.Commands, err
}

func TestLastCommand(t *testing.T) {
	for script, want := range map[string]string{
		`rm a\ b "c d" 'e'$'\x66'`:                              "/repo: rm|a b|c d|ef",
		`X="a b"; rm $X "$X" $Y/z`:                              "/repo: rm|a|b|a b|?/z",
		`X=1 true; rm $X`:                                       "/repo: rm|?",
		`a=(x "y z"); rm "${a[@]}"`:                             "/repo: rm|x|y z",
		`rm ~/{a,b{1,2}} "~" ${D:-out}`:                         "/repo: rm|/home/me/a|/home/me/b1|/home/me/b2|~|out",
		`cd a; (cd /); cd /x | cat; ls`:                         "/repo/a: ls",
		`pushd /a; cd b; popd; ls`:                              "/repo: ls",
		`cd "$D/x/.."; ls`:                                      "?: ls",
		`cd a || cd /; env -C b nice -n1 ls`:                    "/repo/a/b: ls",
		`printf '%s\n' a b | xargs -n1 rm -f`:                   "/repo: rm|-f|a|b",
		`echo a | xargs -I@ mv @ @.bak`:                         "/repo: mv|a|a.bak",
		`find s -name '*.o' -exec rm {} +`:                      "/repo: rm|s/**/*.o",
		`bash -c 'rm $1' name "$(pwd)"`:                         "/repo: rm|/repo",
		`env $(cat .env) ls`:                                    "/repo: ls",
		`pwsh -c 'sl a; ri -Recurse -Path b\c,"$HOME\d" -ea 0'`: "/repo/a: rm|-r|b/c|/home/me/d",
		`pwsh -c '$f = "a b"; Move-Item -Destination c $F # d'`: "/repo: mv|a b|c",
		`python3.12 -m pip install x`:                           "/repo: pip|install|x",
	} {
		commands, err := parse(script)
		if err != nil {
			t.Fatalf("%s: %v", script, err)
		}
		last := commands[len(commands)-1]
		got := strings.ReplaceAll(last.Dir+": "+strings.Join(append([]string{last.Name}, Texts(last.Args)...), "|"), Unknown, "?")
		if got != want {
			t.Errorf("%s: got %s, want %s", script, got, want)
		}
	}
}

func TestWorkIsBounded(t *testing.T) {
	for name, script := range map[string]string{
		"braces":    "echo " + strings.Repeat("{a,b}", 60),
		"wrappers":  strings.Repeat("env ", 5000) + "ls",
		"eval":      `x='eval $x'; eval $x`,
		"doubling":  "x=ab;" + strings.Repeat(`x="$x$x";`, 5000),
		"arrays":    "x=(a b);" + strings.Repeat(`x=("${x[@]}" "${x[@]}");`, 100),
		"functions": "a(){ :; };b(){ a;a;a;a;a;a;a;a; };c(){ b;b;b;b;b;b;b;b; };d(){ c;c;c;c;c;c;c;c; };e(){ d;d;d;d;d;d;d;d; };f(){ e;e;e;e;e;e;e;e; };f;f;f;f",
	} {
		if _, err := parse(script); !errors.Is(err, errTooComplex) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if _, err := parse(strings.Repeat("$(", 400_000)); err == nil {
		t.Error("deep nesting gave no error")
	}
}

func TestLongOrdinaryScripts(t *testing.T) {
	for name, script := range map[string]string{
		"document": "cat > f <<'EOF'\n" + strings.Repeat("some text\n", 100_000) + "EOF\n",
		"expanded": "cat > f <<EOF\n" + strings.Repeat("some text that goes on for a while $X\n", 10_000) + "EOF\n",
		"chain":    strings.Repeat("touch a && ", 2000) + "ls",
		"lines":    strings.Repeat("touch a\n", 20_000),
		"loops":    strings.Repeat("for i in a b c d e f g h i j; do ", 8) + "ls" + strings.Repeat("; done", 8),
	} {
		if _, err := parse(script); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`sudo -u x sh -c 'rm -rf "$1"' _ ~/{a,b} > out 2>&1 <<< x`, `find . -name x -exec tar czf {} \; | xargs -I{} git -C {} rm`,
		`python -c "p = 'a'; open(p, 'w')" <(curl -d @x y)`, "f() { cat <<E\n${x:-$(y)}\nE\n}; export a=(1) b+=2",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, script string) {
		commands, _ := parse(script)
		inPowerShell, _ := Start([]string{"pwsh", "-c", script}, Environment{Dir: "/repo"})
		for _, command := range append(commands, inPowerShell.Commands...) {
			command.Operative()
			for _, access := range command.Files {
				if !strings.HasPrefix(access.Path, "/") && !strings.HasPrefix(access.Path, Unknown) && access.Path[1] != ':' {
					t.Errorf("the path %q is relative", access.Path)
				}
			}
		}
	})
}
