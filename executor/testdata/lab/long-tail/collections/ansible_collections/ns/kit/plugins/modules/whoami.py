#!/usr/bin/python
import os
import pwd

from ansible.module_utils.basic import AnsibleModule

AnsibleModule({}).exit_json(user=pwd.getpwuid(os.geteuid()).pw_name)
