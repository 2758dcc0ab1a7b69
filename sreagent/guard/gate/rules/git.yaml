programs:
  git:
    # Not -c, --exec-path or --git-dir, which choose the programs that git runs.
    leading: -C=folder -P,--no-pager --no-optional-locks --version
    commands:
      log|show|diff|whatchanged|shortlog|rev-list|diff-tree|diff-index|range-diff: &history
        options: -S= -G= -L= -n= --grep= --author= --since= --until= --text
        other_options: true
        refused: --output --ext-diff --no-index --stdin -O
        operands: text...
        check: tools.git
      stash list|show: *history
      reflog show: *history
      reflog:
        options: "-# -n= --date=? --all --oneline --format= --pretty=? --since="
        operands: text
        values: {operand: 'HEAD|main|master|\w+/[\w/.-]+'}
      symbolic-ref: {options: -q --short, operands: text}
      notes list: {}
      rev-parse|describe|merge-base: {other_options: true, operands: text..., check: tools.git_revision}
      ls-remote: {options: --heads --tags --refs, operands: text text, values: {operand: '\w[\w-]*'}}
      status|name-rev|ls-files|ls-tree|show-ref|show-branch|for-each-ref|cherry|count-objects|check-ignore|version:
        other_options: true
        refused: --stdin --exclude-from -X
        options: --exclude=
        operands: text...
      blame|annotate:
        options: -L= -w -e,--show-email -l -s -t -f,--show-name -n,--show-number -M=? -C=? --date= --since= -p,--porcelain --line-porcelain
        operands: text...
        check: tools.git
      cat-file: {options: -p -t -s -e, operands: text..., check: tools.git}
      grep:
        options: >-
          -n,--line-number -i,--ignore-case -l,--files-with-matches -L -c,--count -w,--word-regexp
          -v,--invert-match -h -H -I -o,--only-matching -p -q -E,--extended-regexp -F,--fixed-strings
          -P,--perl-regexp -# -e= -A= -B= -C,--context= --and --or --not --cached --heading --break --color=? --name-only
        operands: text...
        check: tools.git
      branch|tag:
        options: >-
          -l,--list --all -r,--remotes -v,--verbose -n=? --show-current --contains= --no-contains= --merged=
          --no-merged= --points-at= --sort= --format= --color=? --no-color -a
        operands: text...
        operands_need: --list
      remote get-url|show: {options: -n --push --all, operands: text, values: {operand: '\w[\w-]*'}}
      remote: {options: "-v,--verbose"}
      worktree|submodule list|status: {}
      config:
        options: --get --global --local
        operands: text
        values: {operand: 'user\.(name|email)|core\.(autocrlf|eol|filemode)|init\.defaultBranch|pull\.rebase|remote\.[\w-]+\.url|branch\.[\w./-]+'}
