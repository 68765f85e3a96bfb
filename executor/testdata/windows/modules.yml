- hosts: all
  tasks:
    - assert:
        that:
          - ansible_os_family == 'Windows' and ansible_powershell_version >= 5
          - ansible_hostname and ansible_user_id and ansible_date_time.iso8601 is match('\d{4}-.*Z$') and ansible_processor_vcpus > 0
    - {ansible.windows.setup: {gather_subset: "!all", filter: "user_*"}, register: some}
    - assert: {that: "some.ansible_facts | sort == ['ansible_user_dir', 'ansible_user_id', 'ansible_user_sid']"}
    - set_fact:
        dir: "{{ ansible_user_dir }}/playhook test [{{ 99999999 | random }}]"
        text: "héllo ‘x’ 'y' \"z\" $HOME `tick"

    - block:
        - {win_ping: {data: "{{ text }}"}, register: pong}
        - {win_file: {path: "{{ dir }}", state: directory}, register: made}
        - {win_file: {path: "{{ dir }}", state: directory}, register: remade}
        - {win_file: {path: "{{ dir }}/no.txt", state: touch}, check_mode: true, register: touched}
        - {win_file: {path: "{{ dir }}/no.txt", state: file}, ignore_errors: true, register: absent}
        - assert:
            that: [pong.ping == text, made is changed, remade is not changed, touched is changed, "'will not be created' in absent.msg"]

        - {win_copy: {content: old, dest: "{{ dir }}/a.txt"}, register: first}
        - {win_copy: {content: "{{ text }}", dest: "{{ dir }}/a.txt", backup: true}, diff: true, register: second}
        - {win_copy: {content: "{{ text }}", dest: "{{ dir }}/a.txt"}, register: third}
        - {win_copy: {content: other, dest: "{{ dir }}/a.txt", force: false}, register: unforced}
        - {win_copy: {content: other, dest: "{{ dir }}/a.txt"}, check_mode: true, register: checked}
        - {win_copy: {content: other, dest: "{{ dir }}/none/a.txt"}, ignore_errors: true, register: orphan}
        - {slurp: {src: "{{ second.backup_file }}"}, register: backup}
        - {win_stat: {path: "{{ dir }}/a.txt"}, register: file}
        - assert:
            that:
              - "[first, second, third, unforced, checked] | map(attribute='changed') | list == [true, true, false, false, true]"
              - second.diff.before == 'old' and backup.content | b64decode == 'old' and 'does not exist' in orphan.msg
              - file.stat.checksum == text | hash('sha1') and file.stat.isreg and file.stat.extension == '.txt' and file.stat.size == second.size

        - {win_copy: {src: tree, dest: "{{ dir }}"}, register: tree}
        - {win_copy: {src: tree/, dest: "{{ dir }}/tree"}, register: same_tree}
        - win_copy: {src: "{{ dir }}/tree/", dest: "{{ dir }}/twin", remote_src: true}
        - win_template: {src: app.j2, dest: "{{ dir }}/twin/"}
        - {ansible.windows.slurp: {src: "{{ dir }}/twin/app.j2"}, register: rendered}
        - {win_stat: {path: "{{ dir }}/twin/sub"}, register: folder}
        - assert:
            that:
              - tree is changed and same_tree is not changed and folder.stat.isdir and folder.stat.size == 5
              - rendered.content | b64decode == 'host=' ~ inventory_hostname ~ crlf ~ 'end' ~ crlf
          vars: {crlf: "\r\n"}

        - win_shell: '"$env:WORD $(Get-Content -LiteralPath a.txt -Encoding UTF8)"; exit 3'
          args: {chdir: "{{ dir }}"}
          environment: {WORD: é}
          ignore_errors: true
          register: shell
        - {win_shell: exit 1, args: {creates: "{{ dir }}/a.txt"}, register: guarded}
        - {win_command: "{{ echo }}", register: command}
        - {win_command: no-such-program x, ignore_errors: true, register: unknown}
        - {script: greet.ps1 -Name 'a b', ignore_errors: true, register: scripted}
        - {raw: echo raw, register: raw}
        - {win_ping: , become: true, ignore_errors: true, register: became}
        - assert:
            that:
              - shell is failed and shell.rc == 3 and shell.stdout_lines == ['é ' ~ text] and shell.delta is match('0:\d\d:\d\d\.\d{6}')
              - guarded is skipped and command is changed and command.stdout_lines == ['a b'] and raw.stdout_lines == ['raw']
              - unknown.rc == 2 and 'no-such-program' in unknown.stderr
              - scripted.rc == 4 and scripted.stdout_lines == ['héllo a b']
              - "'become is not supported' in became.msg"

        - win_powershell:
            script: |
              param([int]$N)
              $Ansible.Changed = $false
              $Ansible.Result = @{ twice = 2 * $N; deep = @{ a = @{ b = @{ c = 1 } } }; tmp = Test-Path $Ansible.Tmpdir }
              Write-Host shown; Write-Warning warned; Write-Error erred
              'text', @(1), [pscustomobject]@{ a = $null }
            parameters: {N: 21}
          register: objects
        - {win_powershell: {script: "1; [Console]::Error.Write('e'); throw 'no'"}, ignore_errors: true, register: thrown}
        - {win_powershell: {script: "throw 'ran'"}, check_mode: true}
        - assert:
            that:
              - "objects is not changed and objects.output == ['text', [1], {'a': none}] and objects.host_out | trim == 'shown'"
              - objects.result.twice == 42 and objects.result.tmp and objects.result.deep.a.b is string
              - objects.warning == ['warned'] and objects.error[0].exception.message == 'erred'
              - thrown is failed and thrown.output == [1] and thrown.host_err == 'e' and thrown.error[0].exception.message == 'no'

        - {echo: {words: "{{ text }}", flag: "yes", one: a, nested: {list: [[1], {k: 2}]}}, check_mode: true, register: echoed}
        - {nap: {}, check_mode: true, register: unchecked}
        - {nap: {ending: odd}, ignore_errors: true, register: invalid}
        - assert:
            that:
              - echoed.text == 'é' ~ text and echoed.flag is true and echoed.one == ['a'] and echoed.check
              - "echoed.nested == {'list': [[1], {'k': 2}]}"
              - unchecked is skipped and 'needs to be one of' in invalid.msg

        - when: ansible_system == 'Win32NT'
          block:
            - {win_service: {name: EventLog, state: started}, register: service}
            - assert: {that: [service is not changed, service.state == 'running', service.start_mode == 'auto', ansible_memtotal_mb > 0]}
      vars:
        echo: "{{ 'cmd /c echo a b' if ansible_system == 'Win32NT' else 'printf \"%s\" \"a b\"' }}"
      always:
        - {win_file: {path: "{{ dir }}", state: absent}, register: removed}
        - {win_stat: {path: "{{ dir }}"}, register: gone}
        - assert: {that: [removed is changed, not gone.stat.exists]}
