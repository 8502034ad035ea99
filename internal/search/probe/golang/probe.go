//go:build ignore

// This file is added to each package of an application whose calls the probe has wrapped. It is written for any
// version of Go, and gives its imports names that the package cannot have taken.
package probe

import (
	pgjson "encoding/json"
	pgio "io"
	pgos "os"
	pgreflect "reflect"
	pgruntime "runtime"
	pgstrconv "strconv"
	pgstrings "strings"
	pgtime "time"
)

func pgprobeNote(name string, data map[string]interface{}) {
	line, _ := pgjson.Marshal(map[string]interface{}{"op": "note", "text": name, "data": data})
	if log, err := pgos.OpenFile(pgos.Getenv("PROOFGATE_WITNESS")+"/log", pgos.O_WRONLY|pgos.O_APPEND, 0); err == nil {
		log.Write(append(line, '\n'))
		log.Close()
	}
}

func pgprobeRead(where, name string) string {
	pgprobeNote("read", map[string]interface{}{"in": where, "name": []string{name}})
	return name
}

func pgprobeMultipart(limit int64) int64 {
	pgprobeNote("read", map[string]interface{}{"in": "file"})
	return limit
}

func pgprobeBody(body pgio.Reader) pgio.Reader {
	pgprobeNote("read", map[string]interface{}{"in": "body"})
	return body
}

// pgprobeRoute takes down a pattern as it is registered. It lacks the prefix of a router's group.
func pgprobeRoute(method, pattern string) string {
	pgprobeNote("route", map[string]interface{}{"methods": pgstrings.Fields(method), "path": pattern, "guessed": true})
	return pattern
}

// pgprobeShape notes the fields of what a request is decoded into.
func pgprobeShape(where string, target interface{}) interface{} {
	pgprobeFields(where, pgreflect.TypeOf(target), []string{}, "")
	return target
}

func pgprobeFields(where string, t pgreflect.Type, path []string, rules string) {
	leaf := func(values ...interface{}) {
		pgprobeNote("read", map[string]interface{}{"in": where, "name": path, "values": values})
	}
	switch {
	case t == nil || len(path) > 5:
	case t.Kind() == pgreflect.Ptr:
		pgprobeFields(where, t.Elem(), path, rules)
	case t.String() == "time.Time":
		leaf("2024-01-02T03:04:05Z")
	case t.String() == "multipart.FileHeader":
		where = "file"
		leaf()
	case t.Kind() == pgreflect.Slice && t.Elem().Kind() != pgreflect.Uint8:
		pgprobeFields(where, t.Elem(), append(path[:len(path):len(path)], "[]"), rules)
	case t.Kind() == pgreflect.Struct:
		for i := 0; i < t.NumField(); i++ {
			field := t.Field(i)
			if field.Type.Kind() == pgreflect.Ptr && field.Type.Elem() != t {
				field.Type = field.Type.Elem()
			}
			pgprobeField(where, field, path)
		}
	case t.Kind() == pgreflect.Bool:
		leaf(true, false)
	case t.Kind() >= pgreflect.Int && t.Kind() <= pgreflect.Float64:
		leaf(append(pgprobeAllowed(rules, true), 1)...)
	case t.Kind() == pgreflect.String:
		leaf(pgprobeAllowed(rules, false)...)
	case len(path) == 0:
		leaf()
	}
}

func pgprobeField(where string, field pgreflect.StructField, path []string) {
	tags := []string{"json", "form", "query"}
	if where == "query" || where == "form" {
		tags = []string{"query", "form"}
	}
	name, rules := "", field.Tag.Get("binding")+","+field.Tag.Get("validate")
	for i := 0; name == "" && i < len(tags); i++ {
		name = pgstrings.Split(field.Tag.Get(tags[i]), ",")[0]
	}
	switch {
	case field.Anonymous && name == "" && len(path) < 5 && field.Type.Kind() == pgreflect.Struct:
		pgprobeFields(where, field.Type, path, "")
	case field.PkgPath != "" || name == "-":
	case name == "":
		pgprobeFields(where, field.Type, append(path[:len(path):len(path)], field.Name), rules)
	default:
		pgprobeFields(where, field.Type, append(path[:len(path):len(path)], name), rules)
	}
}

// pgprobeAllowed gives values that pass the rules of go-playground's validator, which gin binds with.
func pgprobeAllowed(rules string, isNumber bool) (values []interface{}) {
	formats := map[string]string{
		"email": "visitor@example.com", "url": "http://127.0.0.1:9/", "uri": "http://127.0.0.1:9/", "http_url": "http://127.0.0.1:9/",
		"uuid": "00000000-0000-4000-8000-000000000001", "uuid4": "00000000-0000-4000-8000-000000000001",
		"ip": "127.0.0.1", "ipv4": "127.0.0.1", "e164": "+12025550123", "hostname": "localhost", "alpha": "abcdefgh",
	}
	var bounds []interface{}
	for _, rule := range pgstrings.Split(rules, ",") {
		parts := append(pgstrings.SplitN(rule, "=", 2), "")
		bound, _ := pgstrconv.Atoi(parts[1])
		isLeast := parts[0] == "min" || parts[0] == "gte" || parts[0] == "len"
		switch {
		case formats[rule] != "":
			values = append(values, formats[rule])
		case parts[0] == "oneof":
			for _, choice := range pgstrings.Fields(parts[1]) {
				if isNumber {
					values = append(values, pgjson.Number(choice))
				} else {
					values = append(values, choice)
				}
			}
		case isLeast && isNumber && bound > 1:
			bounds = append(bounds, bound)
		case isLeast && bound > 1 && bound < 300:
			bounds = append(bounds, pgstrings.Repeat("a", bound))
		}
	}
	return append(values, bounds...)
}

// pgprobeRouter lists a router's routes once the search asks for them, when they have all been added.
func pgprobeRouter(router interface{}) interface{} {
	pgprobeNote("router", nil)
	go func() {
		defer func() { recover(); pgprobeNote("listed", nil) }()
		for _, err := pgos.Stat(pgos.Getenv("PROOFGATE_WITNESS") + "/list"); err != nil; _, err = pgos.Stat(pgos.Getenv("PROOFGATE_WITNESS") + "/list") {
			pgtime.Sleep(20 * pgtime.Millisecond)
		}
		pgprobeList(pgreflect.ValueOf(router), "")
	}()
	return router
}

// pgprobeListed takes a handler, or its name.
func pgprobeListed(methods []string, path string, handler pgreflect.Value) {
	name := ""
	if handler.Kind() == pgreflect.Interface {
		handler = handler.Elem()
	}
	if handler.Kind() == pgreflect.String {
		name = handler.String()
	} else if handler.Kind() == pgreflect.Func {
		name = pgruntime.FuncForPC(handler.Pointer()).Name()
	}
	name = pgstrings.TrimSuffix(name[pgstrings.LastIndex(name, ".")+1:], "-fm")
	pgprobeNote("route", map[string]interface{}{"methods": methods, "path": path, "function": name, "guessed": true})
}

// pgprobeList knows Routes of gin, echo and chi, and Walk of gorilla/mux.
func pgprobeList(router pgreflect.Value, prefix string) {
	if walk := router.MethodByName("Walk"); walk.IsValid() {
		visit := walk.Type().In(0)
		walk.Call([]pgreflect.Value{pgreflect.MakeFunc(visit, func(args []pgreflect.Value) []pgreflect.Value {
			methods, _ := args[0].MethodByName("GetMethods").Call(nil)[0].Interface().([]string)
			path := args[0].MethodByName("GetPathTemplate").Call(nil)[0].String()
			pgprobeListed(methods, path, args[0].MethodByName("GetHandler").Call(nil)[0])
			return []pgreflect.Value{pgreflect.Zero(visit.Out(0))}
		})})
		return
	}
	routes := router.MethodByName("Routes").Call(nil)[0]
	for i := 0; i < routes.Len(); i++ {
		route := pgreflect.Indirect(routes.Index(i))
		if !route.FieldByName("Pattern").IsValid() {
			handler := route.FieldByName("Handler")
			if !handler.IsValid() {
				handler = route.FieldByName("Name")
			}
			pgprobeListed([]string{route.FieldByName("Method").String()}, route.FieldByName("Path").String(), handler)
		} else if pattern, inner := route.FieldByName("Pattern").String(), route.FieldByName("SubRoutes"); !inner.IsNil() {
			pgprobeList(inner.Elem(), prefix+pgstrings.TrimSuffix(pattern, "/*"))
		} else if handlers := route.FieldByName("Handlers").MapKeys(); len(handlers) > 5 {
			pgprobeListed(nil, prefix+pattern, route.FieldByName("Handlers").MapIndex(handlers[0]))
		} else {
			for _, method := range handlers {
				pgprobeListed([]string{method.String()}, prefix+pattern, route.FieldByName("Handlers").MapIndex(method))
			}
		}
	}
}
