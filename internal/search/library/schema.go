package library

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// schemaFor makes each table that some strings name, with one row. Every other word in them is taken for a column.
func schemaFor(texts []string) (schema string) {
	const keywords = `select distinct from where and or not null is in like between order by group having limit offset asc desc
		insert into values update set delete join inner left outer on as union all case when then else end count`
	var tables, columns []string
	for _, text := range texts {
		for _, match := range regexp.MustCompile(`(?i)\b(?:from|join|into|update)\s+([a-z_]\w*)`).FindAllStringSubmatch(text, -1) {
			tables = append(tables, strings.ToLower(match[1]))
		}
		if isIdentifier(text) || regexp.MustCompile(`(?i)\b(select|where|into|set|order by)\b`).MatchString(text) {
			columns = append(columns, regexp.MustCompile(`\b[a-z_]\w*`).FindAllString(strings.ToLower(text), -1)...)
		}
	}
	columns = slices.DeleteFunc(append(columns, "id"), func(name string) bool {
		return slices.Contains(strings.Fields(keywords), name) || slices.Contains(tables, name)
	})
	for _, table := range distinct(tables) {
		schema += fmt.Sprintf("CREATE TABLE [%s] AS SELECT 1 [%s];", table, strings.Join(atMost(maxKeys, distinct(columns)), "], 1 ["))
	}
	return schema
}
