import ast, collections, difflib, json, re, textwrap

source = open(difflib.__file__).read()
collections.Counter(type(node).__name__ for node in ast.walk(ast.parse(source)))
compile(source, "x", "exec")
json.loads(json.dumps(sorted(re.findall(r"\w+", source))))
textwrap.fill(source[:20000])
print(sum(i * i % 7 for i in range(100000)))
