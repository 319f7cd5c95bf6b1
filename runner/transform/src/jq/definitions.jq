# Functions that jaq lacks, or in which it differs from jq.

def _update(places; change): _change([path(places)]; change);
def setpath($path; $value): _change([$path]; $value);

# jaq's own move an object's last field into the gap.
def delpaths($paths): _without($paths);
def del(places): _without([path(places)]);

def _join($separator): join($separator);
def join($separator): map(if . == null then "" end) | _join($separator);

def from_entries:
  reduce .[] as $entry ({};
    . + {($entry | first(.key, .name, .Key, .Name | values) // error("an entry has no key") | tostring):
           ($entry | if has("value") then .value else .Value end)});

def leaf_paths: paths(scalars);
def IN(choices): . as $wanted | any(choices; . == $wanted);
def IN(wanted; choices): any(wanted == choices; .);
def INDEX(items; key): [items | {key: (key | tostring), value: .}] | from_entries;
def INDEX(key): INDEX(.[]; key);
