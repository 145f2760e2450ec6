"""cluster.yaml and its stack, launched by Ray's own AWS provider against moto."""

import json
import uuid
from pathlib import Path

import boto3
import pytest
import yaml
from ray.autoscaler._private.aws import utils as ray_aws
from ray.autoscaler._private.aws.node_provider import AWSNodeProvider
from ray.autoscaler._private.util import prepare_config, validate_config

from tests.s3_server import S3Server, use_endpoint

ROOT = Path(__file__).parents[2]
CLUSTER = yaml.safe_load((ROOT / "cluster.yaml").read_text())
OFFICE = "203.0.113.7/32"


@pytest.fixture(scope="module")
def moto(tmp_path_factory):
    server = S3Server(tmp_path_factory.mktemp("aws"), "moto").start()
    yield server
    server.stop()


@pytest.fixture
def aws(moto, tmp_path, monkeypatch):
    """Makes clients of an account that no other test has used."""
    use_endpoint(monkeypatch, moto.endpoint)
    monkeypatch.setenv("HOME", str(tmp_path))  # Ray saves its SSH key there.
    role = f"arn:aws:iam::{uuid.uuid4().int % 10**12:012}:role/admin"
    keys = boto3.Session().client("sts").assume_role(RoleArn=role, RoleSessionName="test")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", keys["Credentials"]["AccessKeyId"])
    monkeypatch.setattr(boto3, "DEFAULT_SESSION", None)
    ray_aws.resource_cache.cache_clear()
    ray_aws.client_cache.cache_clear()
    return lambda service: boto3.client(service, CLUSTER["provider"]["region"])


def bootstrap():
    config = prepare_config(CLUSTER)
    validate_config(config)
    return AWSNodeProvider.bootstrap_config(config)


def create_stack(aws):
    stack = yaml.safe_load((ROOT / "deploy/aws-stack.yaml").read_text())
    del stack["Parameters"]["Image"]["Default"]  # moto lacks that public parameter.
    image = aws("ec2").describe_images()["Images"][0]["ImageId"]
    aws("ssm").put_parameter(Name="/image", Value=image, Type="String")
    parameters = {"Bucket": "corpus", "SshCidr": OFFICE, "Image": "/image"}
    aws("cloudformation").create_stack(
        StackName="ray-summ",
        TemplateBody=json.dumps(stack),
        Capabilities=["CAPABILITY_NAMED_IAM"],
        Parameters=[{"ParameterKey": k, "ParameterValue": v} for k, v in parameters.items()],
    )
    return image


def permissions(iam, instance):
    """The policies of the instance's role, as text."""
    profile = instance["IamInstanceProfile"]["Arn"].rpartition("/")[2]
    [role] = iam.get_instance_profile(InstanceProfileName=profile)["InstanceProfile"]["Roles"]
    name = {"RoleName": role["RoleName"]}
    inline = iam.list_role_policies(**name)["PolicyNames"]
    attached = iam.list_attached_role_policies(**name)["AttachedPolicies"]
    return json.dumps(
        [iam.get_role_policy(**name, PolicyName=policy) for policy in inline]
        + [iam.get_policy_version(PolicyArn=p["PolicyArn"], VersionId="v1") for p in attached],
        default=str,
    )


def test_every_node_launches_with_s3_access_and_no_port_open_to_the_world(aws):
    image = create_stack(aws)
    config, ec2 = bootstrap(), aws("ec2")
    provider = AWSNodeProvider(config["provider"], config["cluster_name"])
    assert set(config["available_node_types"]) == {"head", "cpu-worker", "gpu-worker"}
    for name, node_type in config["available_node_types"].items():
        [node] = provider.create_node(node_type["node_config"], {"ray-user-node-type": name}, 1)
        [instance] = ec2.describe_instances(InstanceIds=[node])["Reservations"][0]["Instances"]
        assert instance["ImageId"] == image
        assert (instance.get("InstanceLifecycle") == "spot") == (name != "head")

        allowed = permissions(aws("iam"), instance)
        assert "s3:PutObject" in allowed
        assert ":s3:::corpus/*" in allowed
        assert ("ec2:RunInstances" in allowed) == (name == "head")

        [group] = [group["GroupId"] for group in instance["SecurityGroups"]]
        [rules] = ec2.describe_security_groups(GroupIds=[group])["SecurityGroups"]
        assert {
            (rule.get("ToPort", -1), source.get("CidrIp") or source["GroupId"])
            for rule in rules["IpPermissions"]
            for source in rule["IpRanges"] + rule["Ipv6Ranges"] + rule["UserIdGroupPairs"]
        } == {(22, OFFICE), (-1, group)}


def test_the_declared_resources_exist_on_the_instance_types(aws):
    for name, node_type in CLUSTER["available_node_types"].items():
        wanted = [node_type["node_config"]["InstanceType"]]
        [machine] = aws("ec2").describe_instance_types(InstanceTypes=wanted)["InstanceTypes"]
        gpus = sum(gpu["Count"] for gpu in machine.get("GpuInfo", {}).get("Gpus", []))
        assert node_type["resources"]["CPU"] <= machine["VCpuInfo"]["DefaultVCpus"]
        assert node_type["resources"].get("GPU", 0) == gpus == (name == "gpu-worker")


def test_without_the_stack_ray_stops_before_it_opens_ssh_to_the_world(aws):
    with pytest.raises(Exception, match=r"(?i)launch ?template"):
        bootstrap()
    groups = aws("ec2").describe_security_groups()["SecurityGroups"]
    assert [group["GroupName"] for group in groups] == ["default"]
