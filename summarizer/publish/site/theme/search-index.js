{#- MkDocs fills this in, so pages that a team adds are found too. Of an exported page,
    only the sections before its credits are searched. -#}
window.searchIndex = [
{%- for file in pages if file.page.meta.kind not in ("home", "list", "moved") %}
{%- set page = file.page %}
{%- set body = page.content %}
{%- if page.meta.kind %}{% set body = body.split('<h2 id="source')[0].partition("<h2")[1:] | join %}{% endif %}
{{ {
  "url": page.url,
  "title": page.title | striptags,
  "kind": page.meta.kind or "page",
  "summary": page.meta.summary or "",
  "description": (page.meta.description or "") | striptags,
  "asked": (page.meta.asked or "") | striptags,
  "article": page.meta.id if page.meta.kind == "article" else page.meta.article or "",
  "solved": page.meta.status == "confirmed",
  "threads": page.meta.threads or 1,
  "signatures": (page.meta.signatures or []) | map("striptags") | list,
  "text": body | replace("</h2>", ": ") | replace("</h3>", ": ") | replace("</h4>", ": ") | striptags | truncate(4000),
} | tojson }},
{%- endfor %}
];
