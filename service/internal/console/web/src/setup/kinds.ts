// What the lists, screens and forms of the stored kinds have beyond their schemas in openapi.yaml.
import {
  FileText,
  FolderGit2,
  KeyRound,
  ListTree,
  ShieldCheck,
  Ticket,
  User,
  Users,
  Vault,
  Waypoints,
  Webhook,
  Workflow,
  Zap,
  type IconNode,
} from 'lucide';
import type { Identity, JsonObject, Schemas } from '../api/types';
import type { Hints } from '../forms/Form';
import { isAdmin, mayStore } from '../shell/identity';

/** What objects of any kind may have in common. */
export type Stored = JsonObject & {
  id?: string | number;
  name?: string;
  title?: string;
  missing?: string[];
  url?: string;
  via?: string;
  can?: string[];
  used_by?: Schemas['UsedBy'];
  secret_names?: string[];
  value_names?: string[];
  header_names?: string[];
};

export interface Kind {
  /** Its collection in the API. */
  path: string;
  icon: IconNode;
  /** The menu lists it under Access. */
  isAccess?: boolean;
  title: string;
  noun: string;
  about: string;
  request: keyof Schemas;
  /** The fields that its list shows after the name. */
  columns: string[];
  first?: Hints['first'];
  labels?: Hints['labels'];
  help?: Hints['help'];
  /** The service makes its id, and it is created with POST. */
  byID?: boolean;
  /** A change has only the fields that differ. The schema is that of a PATCH, if it takes one. */
  partial?: boolean;
  patch?: keyof Schemas;
  /** It is edited from its `definition`, since GET gives only a summary. */
  hasDefinition?: boolean;
  /** It cannot be read singly or changed. */
  listOnly?: boolean;
  /** Whether a field applies, given the rest. */
  applies?: (field: string, value: JsonObject) => boolean;
  mayList?: (who: Identity) => boolean;
  mayCreate: (who: Identity) => boolean;
}

/** For each field that only some kinds of credential have, those kinds. */
const credentialFields: Record<string, string[]> = {
  private_key: ['ssh'],
  passphrase: ['ssh'],
  certificate: ['ssh'],
  become_password: ['ssh'],
  signed_by: ['ssh'],
  vars: ['values'],
  env: ['values'],
  files: ['values'],
  vault_id: ['vault'],
  password: ['ssh', 'vault', 'git', 'galaxy'],
  username: ['git', 'galaxy'],
  url: ['galaxy'],
  token: ['galaxy'],
  auth_url: ['galaxy'],
  client_id: ['galaxy'],
  client_secret: ['galaxy'],
};

const chats = ['slack', 'mattermost'];
const hooks = ['github', 'gitlab', 'alertmanager', 'standard'];

/** The same for triggers. */
const triggerFields: Record<string, string[]> = {
  users: chats,
  team: chats,
  reply_url: chats,
  bot_token: chats,
  api_url: chats,
  app_token: ['slack'],
  when: hooks,
  parameters: hooks,
  labels: hooks,
  deletions: ['github', 'gitlab'],
};

const hasTokens = (who: Identity) => isAdmin(who) || Boolean(who.user);

export const kinds: Kind[] = [
  {
    path: 'templates',
    icon: FileText,
    title: 'Templates',
    noun: 'template',
    about: 'What may be run, with the parameters that a launch may give.',
    request: 'TemplateRequest',
    hasDefinition: true,
    columns: ['description', 'owner', 'updated_at'],
    mayCreate: mayStore,
    first: {
      '': ['title', 'description', 'owner', 'run', 'parameters', 'ask', 'approval', 'plan', 'schedules', 'drift'],
      run: ['project', 'playbook_path', 'playbook', 'inventory_name', 'credentials'],
    },
    labels: {
      run: 'What it runs',
      'run.playbook': 'Playbook as a text',
      'run.inventory_name': 'Inventory',
      'run.inventory': 'Inventory as a text',
      ask: 'Ask at launch',
      approval: 'Needs approval',
      plan: 'Show a plan first',
      drift: 'Drift check',
    },
    help: {
      run: 'A playbook in a project, or one that you paste here. For a single module, see “More options”.',
      'run.playbook_path': 'Its path in the project, such as `site.yml`.',
      'run.playbook': '',
      'run.credentials': '',
      plan: 'The approver sees what a run would change. It needs approval.',
    },
  },
  {
    path: 'workflows',
    icon: Workflow,
    title: 'Workflows',
    noun: 'workflow',
    about: 'Templates in an order, with approvals between them.',
    request: 'WorkflowRequest',
    hasDefinition: true,
    columns: ['description', 'owner', 'updated_at'],
    mayCreate: mayStore,
    first: {
      '': ['steps', 'title', 'description', 'owner', 'parameters', 'schedules'],
      'steps:chosen': ['template', 'workflow', 'approval', 'parameters', 'converge', 'when'],
    },
    labels: {
      'steps:chosen.when': 'Only if',
      'steps:chosen.inherit': 'Inherit variables',
      'steps:chosen.parameters': 'Values for its parameters',
    },
    help: { 'steps:chosen.parameters': 'Such as `parameters.version`, or `steps.build.outputs.tag`.' },
  },
  {
    path: 'inventories',
    icon: ListTree,
    title: 'Inventories',
    noun: 'inventory',
    about: 'Hosts and their groups, as a text or from a project.',
    request: 'InventoryRequest',
    columns: ['project', 'owner', 'updated_at'],
    mayCreate: mayStore,
    first: { '': ['owner', 'text', 'project', 'path'] },
    labels: { text: 'Hosts as a text', project: 'Or from a project' },
    help: { text: 'INI, YAML or JSON. A line such as `web1.example.com ansible_user=deploy` is enough.' },
  },
  {
    path: 'projects',
    icon: FolderGit2,
    title: 'Projects',
    noun: 'project',
    about: 'Git repositories that hold playbooks.',
    request: 'ProjectRequest',
    columns: ['git', 'ref', 'owner', 'updated_at'],
    mayCreate: mayStore,
    first: { '': ['git', 'ref', 'credential', 'owner', 'sync'] },
    labels: { git: 'Repository', ref: 'Branch, tag or commit' },
    help: { ref: "The default is the repository's own default branch." },
  },
  {
    path: 'credentials',
    icon: KeyRound,
    title: 'Credentials',
    noun: 'credential',
    about: 'Keys and passwords. They are sealed, and never shown again.',
    request: 'CredentialRequest',
    columns: ['kind', 'missing', 'hosts', 'owner', 'updated_at'],
    mayCreate: mayStore,
    first: {
      '': [
        'kind',
        'private_key',
        'url',
        'token',
        'username',
        'password',
        'vault_id',
        'vars',
        'env',
        'files',
        'hosts',
        'owner',
      ],
    },
    labels: {
      vars: 'Variables',
      env: 'Environment variables',
      from: 'Fields from a secret store',
      hosts: 'Only for these hosts',
    },
    help: {
      vars: 'They win over all other variables. One that shows `$secret` stays as it is stored.',
      env: 'For local tasks, lookups and plugins.',
      files: "The variable and the environment variable of each one's name hold its path.",
      hosts:
        'Names, globs or CIDRs. With none, its key may go to any host, and its passwords to those of stored inventories and templates.',
    },
    applies: (field, { kind }) => credentialFields[field]?.includes(kind as string) ?? true,
  },
  {
    path: 'secret-stores',
    icon: Vault,
    title: 'Secret stores',
    noun: 'secret store',
    about: 'Vault or OpenBao servers, which credentials read their secrets from.',
    request: 'SecretStoreRequest',
    columns: ['url', 'owner', 'updated_at'],
    mayCreate: mayStore,
    first: { '': ['kind', 'url', 'token', 'role_id', 'secret_id', 'owner'] },
  },
  {
    path: 'relays',
    icon: Waypoints,
    title: 'Relays',
    noun: 'relay',
    about: 'Processes of playhook relay, through which runs reach hosts in a closed network.',
    request: 'RelayRequest',
    columns: ['description', 'connected', 'owner', 'updated_at'],
    mayCreate: mayStore,
    first: { '': ['description', 'owner'] },
  },
  {
    path: 'triggers',
    icon: Zap,
    title: 'Triggers',
    noun: 'trigger',
    about: 'Chat commands and inbound hooks that launch templates.',
    request: 'TriggerRequest',
    columns: ['kind', 'templates', 'owner', 'updated_at'],
    mayCreate: mayStore,
    first: { '': ['kind', 'secret', 'templates', 'owner', 'users', 'when', 'parameters'] },
    labels: { 'users.*': 'Scopes' },
    applies: (field, { kind }) => triggerFields[field]?.includes(kind as string) ?? true,
  },
  {
    path: 'webhooks',
    icon: Webhook,
    title: 'Webhooks',
    noun: 'webhook',
    about: 'Where events go: your programs, chats and ticket systems.',
    request: 'WebhookRequest',
    patch: 'WebhookChange',
    partial: true,
    byID: true,
    columns: ['format', 'events', 'last_error', 'disabled'],
    mayCreate: mayStore,
    first: { '': ['url', 'format', 'events', 'templates', 'owner', 'disabled'] },
  },
  {
    path: 'host-keys',
    icon: ShieldCheck,
    title: 'Host keys',
    noun: 'host key',
    about: 'The keys that hosts must show. Each is named address:port.',
    request: 'HostKeyRequest',
    columns: ['fingerprint', 'via', 'updated_at'],
    mayList: (who) => isAdmin(who) || !who.user,
    mayCreate: isAdmin,
  },
  {
    path: 'users',
    icon: User,
    isAccess: true,
    title: 'Users',
    noun: 'user',
    about: 'People who sign in. Their roles come from teams.',
    request: 'UserRequest',
    partial: true,
    columns: ['email', 'source', 'admin', 'disabled'],
    mayList: isAdmin,
    mayCreate: isAdmin,
  },
  {
    path: 'teams',
    icon: Users,
    isAccess: true,
    title: 'Teams',
    noun: 'team',
    about: 'Teams own objects, and give their members roles.',
    request: 'TeamRequest',
    columns: ['members', 'groups'],
    labels: { 'members.*': 'Roles', 'groups.*': 'Roles' },
    help: {
      members: 'Users, each with their roles.',
      groups: 'Groups of your OIDC provider or LDAP directory, each with its roles.',
    },
    mayList: hasTokens,
    mayCreate: isAdmin,
  },
  {
    path: 'tokens',
    icon: Ticket,
    isAccess: true,
    title: 'Tokens',
    noun: 'token',
    about: 'For programs that call the API.',
    request: 'TokenRequest',
    byID: true,
    listOnly: true,
    columns: ['user', 'scopes', 'expires_at', 'disabled', 'maker_left'],
    mayList: hasTokens,
    mayCreate: hasTokens,
    first: { '': ['name', 'scopes', 'templates', 'credentials', 'expires_at', 'user'] },
  },
];

export const keyOf = (kind: Kind, item: Stored) => String(kind.byID ? item.id : item.name);
export const nameOf = (item: Stored) => item.name ?? item.url ?? '';

/** The kinds that teams own say what the caller may do. The rest are for whoever may create them. */
export const may = (who: Identity, kind: Kind, item: Stored, ...actions: string[]) =>
  kind.mayCreate === mayStore ? actions.some((action) => item.can?.includes(action)) : kind.mayCreate(who);
