package workspace

import (
	"fmt"
	"testing"
)

// BenchmarkRevisions measures all that a run asks of this package, by the size of the repository.
func BenchmarkRevisions(b *testing.B) {
	for _, size := range []int{10, 100_000} {
		content := files{".gitignore": "dist/\n*.py[cod]\n.env\n" + numbered("*.ext", 40) + numbered("name", 60) + "*.egg\n*.log\n*.so\n.coverage.*\nnpm-debug.log*\n.hypothesis\n", "app.py": "1\n", "dist/app.py": ""}
		for i := range size {
			content[fmt.Sprintf("src/pkg%d/file%d.py", i/100, i)] = ""
		}
		p := plain(b, content)
		p.git("init", "-q")
		p.git("config", "gc.auto", "0")
		p.commit()
		p.write(files{"app.py": "2\n"})
		b.Run(fmt.Sprintf("head/%d", size), func(b *testing.B) {
			for b.Loop() {
				_, err := p.head().Emptied([]string{"app.py"})
				p.ok(err)
			}
		})
		b.Run(fmt.Sprintf("base/%d", size), func(b *testing.B) {
			for b.Loop() {
				if _, diff := p.against("HEAD"); !diff.Changed("app.py") {
					b.Fatal("the change is not seen")
				}
			}
		})
		b.Run(fmt.Sprintf("treeid/%d", size), func(b *testing.B) {
			repo := p.open()
			for b.Loop() {
				_, err := repo.TreeID(b.Context())
				p.ok(err)
			}
		})
	}
}
