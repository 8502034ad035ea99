package engine

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"proofgate/internal/toolcall/shell"
)

const sqlClients = "psql pgcli mysql mycli mariadb sqlite3 sqlite litecli duckdb sqlcmd sqlplus cqlsh clickhouse-client clickhouse cockroach usql snowsql bq"

func destructiveSQL(command *shell.Command) string {
	words := append([]string{command.Name}, shell.Texts(command.Args)...)
	start := 0
	if command.Is("docker podman docker-compose kubectl ssh") { // the client is named among the arguments
		start = slices.IndexFunc(words, func(word string) bool { return shell.Among(path.Base(word), sqlClients+" dropdb") })
	}
	if start < 0 {
		return nestedSQL(words[len(words)-1])
	}
	client := path.Base(words[start])
	destroys := client == "dropdb" && !slices.Contains(words, "--help") || client == "mysqladmin" && slices.Contains(words, "drop")
	if shell.Among(client, sqlClients) {
		options := shell.ParseOptions(command.Args[start:], "-c -e -q -Q --command --execute --query")
		texts := append(append(options.Values("-c -e -q -Q --command --execute --query"), options.Operands...), command.Stdin)
		destroys = slices.ContainsFunc(shell.Texts(texts), destroysData)
	}
	if !destroys {
		return ""
	}
	return "This SQL destroys data: it drops, truncates, or deletes without a WHERE clause. " +
		"Check which database it is aimed at and that there is a backup, or narrow it to the rows that you mean."
}

// nestedSQL looks into a script that is handed to another host or a container.
func nestedSQL(script string) string {
	if !strings.Contains(script, " ") {
		return ""
	}
	nested, _ := shell.Parse(script, shell.Environment{Dir: shell.Unknown})
	return firstReason(nested.Commands, destructiveSQL)
}

func destroysData(sql string) bool {
	for statement := range strings.SplitSeq(withoutLiterals(sql), ";") {
		words := strings.FieldsFunc(strings.ToUpper(statement), func(r rune) bool { return unicode.IsSpace(r) || r == '(' || r == ')' })
		if len(words) < 2 {
			continue
		}
		deletion := slices.Index(words, "DELETE")
		switch {
		case words[0] == "DROP", words[0] == "TRUNCATE":
			return true
		case words[0] == "ALTER":
			if drop := slices.Index(words, "DROP"); drop >= 0 && drop+1 < len(words) && !shell.Among(words[drop+1], "DEFAULT NOT CONSTRAINT INDEX") {
				return true
			}
		case deletion == 0, deletion > 0 && words[0] == "WITH":
			where := slices.Index(words[deletion:], "WHERE")
			if where < 0 || shell.Among(strings.Join(words[deletion+where+1:], ""), "1 1=1 TRUE") {
				return true
			}
		}
	}
	return false
}

// withoutLiterals blanks out strings, comments and clients' own commands.
func withoutLiterals(sql string) string {
	var out strings.Builder
	lineStart := true
	for sql != "" {
		opener, closer := sql[:1], ""
		switch {
		case sql[0] == '\'' || sql[0] == '"':
			closer = opener
			out.WriteByte('?')
		case strings.HasPrefix(sql, "--"), lineStart && (sql[0] == '\\' || sql[0] == '.'):
			closer = "\n"
		case strings.HasPrefix(sql, "/*"):
			opener, closer = "/*", "*/"
		}
		sql = sql[len(opener):]
		lineStart = opener == "\n" || closer == "\n"
		if closer == "" {
			out.WriteString(opener)
		} else {
			_, sql, _ = strings.Cut(sql, closer)
			out.WriteByte(' ')
		}
	}
	return out.String()
}
